# From "Product / Sub-product", in any generation of CFPB's names, to the nine products.
# Products whose sub-products name other products come first.
- {class: Debt_Collection, any: [debt collection]}
- {class: Credit_Reporting, any: [credit reporting, consumer report, credit repair]}
- {class: Bank_Account, any: [bank account, checking, savings]}
- {class: Credit_Card, any: [credit card, prepaid card]}
- {class: Money_Transfer, any: [money transfer, virtual currency, money service]}
- {class: Mortgage, any: [mortgage]}
- {class: Student_Loan, any: [student loan]}
- {class: Vehicle_Loan, any: [vehicle loan, vehicle lease]}
- {class: Personal_Loan, any: [payday, title loan, personal loan, consumer loan]}
# Two products have no place among the nine, and go to the nearest.
- {class: Debt_Collection, any: [debt or credit management, debt settlement]}
- {class: Money_Transfer, any: [other financial service]}
