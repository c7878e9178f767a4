# The nine products of the CFPB Consumer Complaint Database. The descriptions are model-written.
domain: Complaints that consumers send to a regulator about a financial product or service.
classes:
  Credit_Reporting: errors on a credit report, disputes with a credit bureau, credit scores, unauthorized credit inquiries, fraudulent accounts on a credit file, credit repair services
  Debt_Collection: debt collectors and collection agencies, attempts to collect a debt that is not owed, harassing collection calls, debt validation letters, threats to sue or garnish wages
  Mortgage: home loans, mortgage servicing and payments, escrow accounts, loan modification, foreclosure, refinancing and closing, home equity lines
  Credit_Card: credit cards, disputed card charges, card fees and interest, rewards and promotions, credit limits, prepaid and gift cards
  Bank_Account: checking or savings accounts, deposits and withdrawals, overdraft fees, debit cards and ATMs, a closed or frozen bank account, certificates of deposit
  Student_Loan: federal or private student loans, student loan servicers, repayment plans, deferment and loan forgiveness
  Vehicle_Loan: car loans, vehicle leases, auto financing at a dealer, vehicle repossession, a car's title after payoff
  Money_Transfer: wire transfers, international remittances, payment apps and mobile wallets, virtual currency, money orders and check cashing
  Personal_Loan: payday loans, title loans, personal installment loans, personal lines of credit, pawn loans
