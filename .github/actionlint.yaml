paths:
  .github/workflows/{terraform,drift,unlock}.yml:
    ignore:
      # The runner has both; actionlint 1.7.12 is older than they are.
      - 'property "workflow_(repository|sha)" is not defined in object type \{check_run_id'
