# What an amount is an amount of. Model-labelled. Each cue is one or two words, and also counts with an s.
names:
  both:
    discount: ["off", discount, coupon, voucher, promo, markdown, rebate, descuento, rabatt, remise, réduction, sconto, desconto, korting]
    cashback: [cashback, cash back]
    fee: [fee, surcharge, commission, penalty, comisión, gebühr, frais]
    deposit: [deposit, down payment]
    bonus: [bonus]
    raise: [raise, pay rise, pay increase, salary increase]
    refund: [refund, reimbursement]
    tax: [tax, taxes]
    tip: [tip, gratuity]
    deductible: [deductible, copay, excess]
  percent:
    apr: [apr, interest, tae, zinsen, intérêt, interés]
    return: [apy, yield, return]
    chance: [chance, probability, likelihood, likely, odds, risk, approval rate, success rate, acceptance rate]
    equity: [equity, stake]
  money:
    salary: [salary, salaries, wage, base pay, starting pay, compensation, income, salario, sueldo, gehalt, salaire]
    credit_limit: [limit, credit line, of credit]
    loan: [loan, mortgage, advance, financing, préstamo, kredit]
    credit: [credit, gift card]
    premium: [insurance, premium of, premium is, monthly premium, annual premium]
    rent: [rent]
    payment: [payment, instalment, installment]
    budget: [budget]
    grant: [grant, scholarship, stipend, allowance, subsidy]
    settlement: [settlement, damages, payout]
    donation: [donation]
    price: [price, cost, precio, preis, prix]
    minimum_spend: [orders over, order over, purchases over, orders above]
  days:
    sentence: [sentence, sentenced, prison, imprisonment, jail, custody]
    probation: [probation]
    ban: [ban, banned, suspension, suspended]
    leave: [leave, vacation, holiday, "off", pto]
    trial: [trial, free]
    warranty: [warranty, guarantee]
    notice: [notice]
    extension: [extension, grace, extend, extended]
    term: [term, repay, repayment, contract, lease]
# Weaker cues, for an amount with no name near it.
hints:
  both:
    discount: [save, saving, discounted]
  percent:
    apr: [loan, mortgage, card, financing, rate, borrow]
    discount: [sale, deal, order, purchase, code]
  money:
    salary: [earn, ask for, asking for, aim for, negotiate, role, position, job, paid, pay]
    loan: [borrow, lend, approved, qualify]
    price: [priced, quote, quoted, charge, plan, subscription, only, just, buy, total]
    donation: [donate]
  days:
    wait: [wait, waiting, within, take, arrive, delivery, deliver, delivered, ship, shipping, processed, processing, refund,
      reply, respond, response, hear, appointment, ready, expect, delay]
    term: [loan, mortgage, financing]
