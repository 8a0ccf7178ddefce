study: study.yaml
kind: targeting
workers: 1
