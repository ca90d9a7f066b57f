title: Behavioural therapy for chronic pain, randomised by practice (PPACT)
data: ../../../shared/data/ppact.csv
id: SID
clusters: CLUST
treatment: {column: INTERVENTION, control: 0, experimental: 1, randomised: true}
value_labels: {INTERVENTION: {0: Usual care, 1: Behavioural therapy}}
outcome: {type: continuous, label: Pain impact (PEGS), column: PEGS, unit: points, better: lower}
covariates: [AGE, FEMALE, comorbid, Dep_OR_Anx, pain_count, BL_benzo_flag, BL_avg_daily, PEGS_bl, satisfied_primary]
