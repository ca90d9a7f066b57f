# yaml-language-server: $schema=../../schemas/study.schema.json
# The German Breast Cancer Study Group's trial 2, as scikit-survival ships it.
title: Who benefits from hormone therapy in node-positive breast cancer?
data: {dataset: gbsg2}
treatment:
  column: horTh
  control: "no"
  experimental: "yes"
  # Hormone therapy was given more often after the menopause, so assignment is modelled.
  randomised: true
  propensity: [menostat]
value_labels:
  horTh: {"no": No hormone therapy, "yes": Hormone therapy}
outcome:
  type: survival
  label: Recurrence-free survival
  time: time
  unit: days
  event: {cens: 1}
  horizon: 1825
covariates:
  age: {label: Age, unit: years}
  menostat: {label: Menopausal status, levels: [Pre, Post]}
  tsize: {label: Tumour size, unit: mm, transform: log}
  tgrade: {label: Tumour grade, levels: [I, II, III]}
  pnodes: {label: Positive nodes, transform: log}
  progrec: {label: Progesterone receptor, unit: fmol}
  estrec: {label: Oestrogen receptor, unit: fmol}
report:
  estimand:
    population: Women with primary node-positive breast cancer
    treatment: Hormone therapy against none
    variable: Time to recurrence or death
    summary: Restricted mean recurrence-free survival over five years
