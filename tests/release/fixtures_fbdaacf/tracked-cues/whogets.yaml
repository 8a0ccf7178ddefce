study: study.yaml
kind: cues
workers: 1
