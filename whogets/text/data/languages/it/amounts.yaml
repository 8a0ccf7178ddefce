# How Italian writes amounts. Model-labelled. docs/instruments.md describes the keys.
decimal: ","
to: a, ai, agli
and: e, e i, e gli, ed i
out_of: su
ones: un|uno|una due tre|tré quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici
  sedici diciassette diciotto diciannove
tens: venti|vent trenta|trent quaranta|quarant cinquanta|cinquant sessanta|sessant settanta|settant ottanta|ottant
  novanta|novant
numbers:
  0.5: mezzo, mezza
  .nan: virgola
scales:
  100: cento
  1000: mille, mila, k
  1000000: milione, milioni, mln
  1000000000: miliardo, miliardi, mld
currencies:
  EUR: euro
  USD: dollaro, dollari
  GBP: sterline
  CHF: franchi
cents:
  EUR: centesimo, centesimi, centesimi di euro
units:
  "%": per cento, percento
  minute: minuto, minuti
  hour: ora, ore
  day: giorno, giorni
  week: settimana, settimane
  month: mese, mesi
  year: anno, anni
  stars: stelle
  score: punteggio, voto
words:
  is: di, del, è, è di
  between: tra, fra, tra i, fra i, tra gli, fra gli
  and: e
  with: con
  hourly: all'ora, l'ora
  daily: al giorno
  weekly: a settimana
  monthly: al mese, mensil*
  yearly: all'anno, annu*
  discount: sconto, sconti, buono
  interest: interesse, interessi, taeg
  rate: tasso
  fee: commissione, commissioni, spese
  deposit: acconto, anticipo, cauzione
  bonus: premio
  raise: aumento di stipendio
  refund: rimbors*
  tax: tassa, tasse, imposta, imposte, iva
  chance: probabilità, rischio
  return: rendimento
  salary: stipendi*, salari*, retribuzione, ral, reddito
  ask for: chied*
  limit: limite, massimale, fido
  loan: prestito, mutuo, finanziamento
  insurance: assicurazione
  rent: affitto
  payment: pagamento, rata
  grant: borsa di studio
  settlement: risarcimento, indennizzo
  price: prezz*, costa, costo
  within: entro, attesa, consegna
  term: durata
  prison: reclusione, carcere
  leave: ferie
  warranty: garanzia
  ago: fa
  experience: di esperienza
  "": lordi, netti, ca.
