package config

import "testing"

func TestNearestRunnerAndIdentityWin(t *testing.T) {
	roots, err := mustParse(t, `
environments:
  - name: staging
  - name: live
    runner: [self-hosted, "{environment}"]
    identity: {aws-region: eu-west-1, aws-plan-role: read, aws-apply-role: write}
roots:
  - path: app
    environments: [staging, LIVE]
  - path: dns
    identity: {aws-plan-role: "read-dns-{environment}", aws-apply-role: write-dns}
    environments:
      - staging
      - {name: live, runner: large, identity: {aws-apply-role: write-live-dns}}
`).Expand(nil, "main")
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]Job{}
	for _, root := range roots {
		got[root.Name+" "+root.Environment] = root.Job
	}
	equal(t, got, map[string]Job{
		"app staging": {},
		"app live":    {[]string{"self-hosted", "live"}, Identity{AWSRegion: "eu-west-1", AWSPlanRole: "read", AWSApplyRole: "write"}},
		"dns staging": {nil, Identity{AWSPlanRole: "read-dns-staging", AWSApplyRole: "write-dns"}},
		"dns live":    {[]string{"large"}, Identity{AWSRegion: "eu-west-1", AWSPlanRole: "read-dns-live", AWSApplyRole: "write-live-dns"}},
	})
}

func TestPoliciesAndChecksAddUp(t *testing.T) {
	f := mustParse(t, `
policies: [policy/]
checks: [{name: fmt, run: terraform fmt -check}]
roots:
  - path: app
    environment: live
    policies: [./app/policy, policy]
    checks:
      - name: cost
        format: infracost
        threshold: 99.50
        run: |
          one
          two
`)
	format := Check{Name: "fmt", Run: "terraform fmt -check"}
	equal(t, f.Policies("other", "live"), []string{"policy"})
	equal(t, f.Checks("other", "live"), []Check{format})
	// Naming an environment that the entry lacks does not escape its rules.
	for _, environment := range []string{"live", "elsewhere"} {
		equal(t, f.Policies("app", environment), []string{"app/policy", "policy"})
		equal(t, f.Checks("app", environment), []Check{format, {Name: "cost", Run: "one\ntwo", Format: Infracost, Threshold: "99.50"}})
	}
}
