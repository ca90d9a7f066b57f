title: Right heart catheterisation and survival to 30 days (Connors and others)
data: ../../../shared/data/rhc.csv
treatment: {column: RHC, control: 0, experimental: 1, randomised: false}
value_labels: {RHC: {0: No catheter, 1: Catheter}}
outcome: {type: binary, label: Survival, event: {survival: 1}, better: higher}
covariates: [
  age, edu, cardiohx, chfhx, dementhx, psychhx, chrpulhx, renalhx, liverhx, gibledhx, malighx, immunhx,
  transhx, amihx, das2d3pc, surv2md1, aps1, scoma1, wtkilo1, temp1, meanbp1, resp1, hrt1, pafi1, paco21, ph1,
  wblc1, hema1, sod1, pot1, crea1, bili1, alb1, cat1_CHF, cat1_Cirrhosis, cat1_Colon_Cancer, cat1_Coma,
  cat1_COPD, cat1_Lung_Cancer, cat1_MOSF_Malignancy, cat1_MOSF_Sepsis, ca_Metastatic, ca_Yes,
  ninsclas_Medicaid, ninsclas_Medicare, ninsclas_Medicare_and_Medicaid, ninsclas_No_insurance,
  ninsclas_Private_and_Medicare, race_black, race_other, income3, income1, income2, resp_Yes, card_Yes,
  neuro_Yes, gastr_Yes, renal_Yes, meta_Yes, hema_Yes, seps_Yes, trauma_Yes, ortho_Yes, dnr1_Yes, sex_Female,
  cat2_Cirrhosis, cat2_Colon_Cancer, cat2_Coma, cat2_Lung_Cancer, cat2_MOSF_Malignancy, cat2_MOSF_Sepsis, wt0
]
