package config

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Job says where a root's jobs run, and as whom. What it leaves empty, the
// workflow's inputs decide.
type Job struct {
	// Runner holds the labels that the runner must have.
	Runner   []string `json:"runner,omitempty"`
	Identity Identity `json:"identity,omitzero"`
}

// Identity is a job's cloud login. Each field is named as the reusable
// workflow's input that it overrides.
type Identity struct {
	AWSRegion                 string `json:"aws-region,omitempty"`
	AWSPlanRole               string `json:"aws-plan-role,omitempty"`
	AWSApplyRole              string `json:"aws-apply-role,omitempty"`
	GoogleIdentityProvider    string `json:"google-identity-provider,omitempty"`
	GooglePlanServiceAccount  string `json:"google-plan-service-account,omitempty"`
	GoogleApplyServiceAccount string `json:"google-apply-service-account,omitempty"`
	AzureTenantID             string `json:"azure-tenant-id,omitempty"`
	AzureSubscriptionID       string `json:"azure-subscription-id,omitempty"`
	AzurePlanClientID         string `json:"azure-plan-client-id,omitempty"`
	AzureApplyClientID        string `json:"azure-apply-client-id,omitempty"`
}

func (id *Identity) settings() map[string]*string {
	return map[string]*string{
		"aws-region":                   &id.AWSRegion,
		"aws-plan-role":                &id.AWSPlanRole,
		"aws-apply-role":               &id.AWSApplyRole,
		"google-identity-provider":     &id.GoogleIdentityProvider,
		"google-plan-service-account":  &id.GooglePlanServiceAccount,
		"google-apply-service-account": &id.GoogleApplyServiceAccount,
		"azure-tenant-id":              &id.AzureTenantID,
		"azure-subscription-id":        &id.AzureSubscriptionID,
		"azure-plan-client-id":         &id.AzurePlanClientID,
		"azure-apply-client-id":        &id.AzureApplyClientID,
	}
}

// mergeJobs takes each setting from the last job that has it, and fills in
// the environment's name.
func mergeJobs(environment string, jobs ...Job) Job {
	var merged Job
	settings := merged.Identity.settings()
	for _, job := range jobs {
		if job.Runner != nil {
			merged.Runner = fill(environment, job.Runner...)
		}
		for key, value := range job.Identity.settings() {
			*settings[key] = cmp.Or(strings.ReplaceAll(*value, placeholder, environment), *settings[key])
		}
	}
	return merged
}

func (r *reader) withJob(job *Job, known fields) fields {
	known["runner"] = func(k string, n *yaml.Node) { job.Runner = r.runner(k, n) }
	known["identity"] = func(k string, n *yaml.Node) { r.mapping(k, n, r.identityFields(&job.Identity)) }
	return known
}

// runner reads one label or a list of them, as runs-on does.
func (r *reader) runner(key string, n *yaml.Node) []string {
	if n.Kind == yaml.SequenceNode {
		return filledList(r, key, n, r.templateText)
	}
	return []string{r.templateText(key, n)}
}

func (r *reader) identityFields(id *Identity) fields {
	known := fields{}
	for key, value := range id.settings() {
		known[key] = func(k string, n *yaml.Node) { *value = r.templateText(k, n) }
	}
	return known
}
