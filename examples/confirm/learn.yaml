# The patients are simulated, by simulate.py. Nothing here is evidence about a treatment.
title: Who benefits from the add-on? The first trial (simulated data)
data: simulated_first.csv
id: patient
treatment: {column: arm, control: Usual care, experimental: Add-on, randomised: true}
outcome: {type: binary, label: Exacerbation within a year, event: {exacerbation: "Yes"}, better: lower}
covariates:
  age: {label: Age, unit: years}
  eosinophils: {label: Eosinophils, unit: cells/µL, transform: log1p}
  fev1: {label: FEV1, unit: "% predicted"}
  smoker: {label: Current smoker}
rules:
  primary: tree
  compare: [mild-tuned, mild-boolean, points-card]
worthwhile_gain: 0.04
report: {status: SIMULATED DATA}
output: reports/first
