title: The GBSG rule in the node-positive women of the Rotterdam registry
data: ../../../shared/data/rotterdam.csv
id: pid
where: {nodes: {at_least: 1}}
treatment: {column: hormon, control: 0, experimental: 1, randomised: false, propensity: [age, meno, size, grade, nodes, pgr, er]}
value_labels: {hormon: {0: No hormone therapy, 1: Hormone therapy}}
outcome: {type: survival, label: Time to recurrence, time: rtime, unit: days, event: {recur: 1}, horizon: 1825}
covariates:
  age: {label: Age, unit: years}
  meno: {label: Postmenopausal, levels: [0, 1]}
  size: {label: Tumour size, unit: mm}
  grade: {label: Tumour grade}
  nodes: {label: Positive nodes}
  pgr: {label: Progesterone receptor, unit: fmol/L, transform: log1p}
  er: {label: Oestrogen receptor, unit: fmol/L, transform: log1p}
rules:
  primary: frozen
  min_benefit: 120
  stated:
    frozen: {file: reports/gbsg/run-0001/rules/mild-v.json}
    frozen-tree: {file: reports/gbsg/run-0001/rules/tree.json}
    receptors: {treat_if: [{er: {at_least: 10}}, {pgr: {at_least: 10}}]}
worthwhile_gain: 30
output: reports/rotterdam
