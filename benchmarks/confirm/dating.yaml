title: Showing a Republican profile to Republicans
data: ../../../shared/data/dating_party.csv
treatment: {column: treatment_republican_profile, control: 0, experimental: 1, randomised: true}
value_labels: {treatment_republican_profile: {0: Other profile, 1: Republican profile}}
outcome: {type: continuous, label: Attractiveness score, column: attractiveness_score, better: higher}
covariates: [age, male, republican]
rules: {primary: party, stated: {party: {treat_if: {republican: 1}}}}
output: reports/dating
