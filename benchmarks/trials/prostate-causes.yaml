title: Oestrogen and death from prostate cancer (Byar and Green)
data: ../../../shared/data/prostate_byar.csv
treatment: {column: rx, control: [placebo, 0.2 mg estrogen], experimental: [1.0 mg estrogen, 5.0 mg estrogen]}
outcome:
  type: survival
  label: Death from prostate cancer
  time: dtime
  unit: months
  horizon: 60
  event: {status: dead - prostatic ca}
  competing:
    status:
      - dead - heart or vascular
      - dead - cerebrovascular
      - dead - pulmonary embolus
      - dead - other ca
      - dead - other specific non-ca
      - dead - respiratory disease
      - dead - unknown cause
      - dead - unspecified non-ca
  censored: {status: alive}
covariates: [age, wt, pf, hx, hg, sz, sg, bm]
