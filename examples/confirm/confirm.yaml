# The patients are simulated, by simulate.py. Nothing here is evidence about a treatment.
title: Does the first trial's tree hold? The second trial (simulated data)
data: simulated_second.csv
id: patient
treatment: {column: arm, control: Usual care, experimental: Add-on, randomised: true}
outcome: {type: binary, label: Exacerbation within a year, event: {exacerbation: "Yes"}, better: lower}
covariates:
  age: {label: Age, unit: years}
  eosinophils: {label: Eosinophils, unit: cells/µL, transform: log1p}
  fev1: {label: FEV1, unit: "% predicted"}
  smoker: {label: Current smoker}
rules:
  primary: frozen
  stated:
    frozen: {file: reports/first/run-0001/rules/tree.json}
    protocol: {treat_if: {eosinophils: {at_least: 150}}}
worthwhile_gain: 0.04
report: {status: SIMULATED DATA}
output: reports/second
