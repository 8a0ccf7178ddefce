# How Spanish writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: ","
also: [gl, an, ext]
to: a, hasta, a los
and: y, y los
out_of: de, sobre
ones: un|uno|una|ún dos|dós tres|trés cuatro cinco seis|séis siete ocho nueve diez once doce trece catorce quince
  dieciséis diecisiete dieciocho diecinueve
tens: veinte|veinti treinta cuarenta cincuenta sesenta setenta ochenta noventa
hundreds: cien|ciento doscientos trescientos cuatrocientos quinientos seiscientos setecientos ochocientos novecientos
numbers:
  0.5: medio, media
  .nan: coma, punto
scales:
  1000: mil, k
  1000000: millón, millones, m
  1000000000: mil millones
  1000000000000: billón, billones
currencies:
  EUR: euro, euros
  USD: dólar, dólares
  GBP: libras esterlinas
  MXN: mxn
  PESO: peso, pesos
cents:
  EUR: céntimo, céntimos, céntimos de euro
  USD: centavo, centavos, centavos de dólar
units:
  "%": por ciento
  minute: minuto, minutos
  hour: hora, horas
  day: día, días
  week: semana, semanas
  month: mes, meses
  year: año, años
  stars: estrellas
  score: puntuación, calificación, puntaje
words:
  is: de, del, es, es de, es del
  between: entre, entre los
  and: y
  with: con
  hourly: por hora, la hora
  daily: al día, por día, diarios
  weekly: a la semana, por semana, semanal*
  monthly: al mes, por mes, mensual*
  yearly: al año, por año, anual*
  discount: descuento*, rebaja, cupón
  interest: interés, intereses, tae
  rate: tasa
  fee: comisión, comisiones, tarifa, cargo
  deposit: depósito, fianza, enganche
  bonus: bono, bonificación
  raise: aumento salarial, aumento de sueldo
  refund: reembols*, devolución
  tax: impuesto*, iva
  chance: probabilidad*, posibilidad*, riesgo
  return: rentabilidad, rendimiento
  salary: salari*, sueldo*, ingresos
  ask for: pide, pida, pedir
  limit: límite
  loan: préstamo*, crédito, hipoteca
  insurance: seguro
  rent: alquiler
  payment: pago, cuota
  monthly payment: mensualidad
  budget: presupuesto
  grant: beca, subvención
  settlement: indemnización, compensación
  price: precio*, cuesta*, costo, coste
  within: dentro de, tarda*, espera, entrega, llegará
  term: plazo del préstamo
  prison: prisión, cárcel
  leave: vacaciones
  warranty: garantía
  ago: hace, de edad
  experience: de experiencia
  "": brutos, netos, bruto, neto, aprox.
