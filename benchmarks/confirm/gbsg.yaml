# Tumour size is left out, because the registry records it in bands.
title: Hormone therapy in the GBSG trial
data: ../../../shared/data/gbsg.csv
id: pid
treatment: {column: hormon, control: 0, experimental: 1, randomised: true, propensity: [meno]}
value_labels: {hormon: {0: No hormone therapy, 1: Hormone therapy}}
outcome: {type: survival, label: Recurrence-free survival, time: rfstime, unit: days, event: {status: 1}, horizon: 1825}
covariates:
  age: {label: Age, unit: years}
  meno: {label: Postmenopausal, levels: [0, 1]}
  grade: {label: Tumour grade}
  nodes: {label: Positive nodes}
  pgr: {label: Progesterone receptor, unit: fmol/L, transform: log1p}
  er: {label: Oestrogen receptor, unit: fmol/L, transform: log1p}
rules: {compare: [mild-v, tree, mild-boolean, points-card], min_benefit: 120}
worthwhile_gain: 30
output: reports/gbsg
