title: Quitting smoking and weight gain (NHEFS)
data: ../../../shared/data/nhefs.csv
id: seqn
treatment: {column: qsmk, control: 0, experimental: 1, randomised: false}
value_labels: {qsmk: {0: Kept smoking, 1: Quit}}
outcome: {type: continuous, label: Weight gain, column: wt82_71, unit: kg, better: lower}
covariates:
  - sex
  - race
  - age
  - education: {type: categorical}
  - smokeintensity
  - smokeyrs
  - exercise: {type: categorical}
  - active: {type: categorical}
  - wt71
