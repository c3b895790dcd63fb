version: 1

policies: [policy]

checks:
  - name: fmt
    run: terraform fmt -check -diff
  - name: tflint
    run: tflint --format sarif
    format: sarif

roots:
  - path: app
    export-outputs: [url]
