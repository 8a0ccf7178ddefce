# How Portuguese writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: ","
sign_first: true
to: a, até
and: e, e os
out_of: de, em
ones: um|uma dois|duas três quatro cinco seis sete oito nove dez onze doze treze catorze|quatorze quinze
  dezesseis|dezasseis dezessete|dezassete dezoito dezenove|dezanove
tens: vinte trinta quarenta cinquenta sessenta setenta oitenta noventa
hundreds: cem|cento duzentos trezentos quatrocentos quinhentos seiscentos setecentos oitocentos novecentos
numbers:
  0.5: meio, meia
  .nan: vírgula
scales:
  1000: mil, k
  1000000: milhão, milhões, mi
  1000000000: bilhão, bilhões, bi, mil milhões
currencies:
  EUR: euro, euros
  USD: dólar, dólares
  GBP: libras esterlinas
  BRL: reais
cents:
  EUR: cêntimo, cêntimos
  BRL: centavo, centavos
units:
  "%": por cento
  minute: minuto, minutos
  hour: hora, horas
  day: dia, dias
  week: semana, semanas
  month: mês, meses
  year: ano, anos
  stars: estrelas
  score: pontuação
words:
  is: de, é, é de
  between: entre, entre os
  and: e
  with: com
  hourly: por hora
  daily: por dia, ao dia
  weekly: por semana, semanais, semanals
  monthly: por mês, ao mês, mensal, mensais
  yearly: por ano, ao ano, anual, anuais
  discount: desconto*, cupom
  interest: juros
  rate: taxa
  fee: tarifa, comissão
  deposit: caução, entrada
  bonus: bônus, bónus
  raise: aumento salarial
  refund: reembols*
  tax: imposto*
  chance: probabilidade*, risco
  return: rendimento, rentabilidade
  salary: salári*, salarial, remuneração, renda
  ask for: peça, pedir
  limit: limite
  loan: empréstimo*, financiamento
  insurance: seguro
  rent: aluguel
  payment: pagamento, parcela
  monthly payment: mensalidade
  budget: orçamento
  grant: bolsa
  settlement: indenização
  price: preço*, custa*, custo
  within: dentro de, demora*, espera, entrega
  term: prazo do empréstimo
  prison: prisão
  leave: férias
  warranty: garantia
  ago: atrás, de idade
  experience: de experiência
  "": brutos, líquidos, aprox.
