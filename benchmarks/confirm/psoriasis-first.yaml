title: Ixekizumab every two or four weeks in UNCOVER-1 (simulated patients)
data: ../../../shared/data/psoriasis_4trials.csv
where: {studyc: UNCOVER-1, trtc: [IXE_Q4W, IXE_Q2W]}
treatment: {column: trtc, control: IXE_Q4W, experimental: IXE_Q2W, randomised: true}
outcome: {type: binary, label: PASI 90, event: {pasi90: 1}, better: higher}
covariates: {age: {range: [17, 90]}, bmi: {}, pasi_w0: {}, male: {}, bsa: {}, weight: {}, durnpso: {}, prevsys: {}, psa: {}}
rules: {compare: [mild-v, tree, mild-boolean, points-card], min_benefit: 0.05}
output: reports/psoriasis-first
