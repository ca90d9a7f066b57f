title: The UNCOVER-1 rule in UNCOVER-2 and UNCOVER-3 (simulated patients)
data: ../../../shared/data/psoriasis_4trials.csv
where: {studyc: [UNCOVER-2, UNCOVER-3], trtc: [IXE_Q4W, IXE_Q2W]}
groups: studyc
treatment: {column: trtc, control: IXE_Q4W, experimental: IXE_Q2W, randomised: true}
outcome: {type: binary, label: PASI 90, event: {pasi90: 1}, better: higher}
covariates: {age: {range: [17, 90]}, bmi: {}, pasi_w0: {}, male: {}, bsa: {}, weight: {}, durnpso: {}, prevsys: {}, psa: {}}
rules:
  primary: frozen
  min_benefit: 0.05
  stated:
    frozen: {file: reports/psoriasis-first/run-0001/rules/mild-v.json}
    card: {file: reports/psoriasis-first/run-0001/rules/points-card.json}
output: reports/psoriasis-others
