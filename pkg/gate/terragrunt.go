package gate

import "github.com/tfseal/tfseal/pkg/record"

var (
	otherTerragrunt = rule{record.ReasonExecutable, hold, "Use the same Terragrunt as the plan: the same terragrunt-path, or none in both jobs."}
	movedCache      = rule{record.ReasonDirectory, hold, "Apply in the plan's directory. The plan made files in Terragrunt's cache, whose path depends on it."}
	changedUnit     = rule{record.ReasonSourceDigest, replan, "Pin the unit's source in the stack to a commit. " + planAgain}
)

// SameTerragrunt checks, before Terragrunt starts, that it is the one that
// planned. moved is whether carried files belong in a cache that is now elsewhere.
func SameTerragrunt(m *record.Manifest, here Fact, moved bool) record.Checks {
	r := otherTerragrunt
	if isMissingProgram(here) {
		r.reason = record.ReasonMissingProgram
	}
	checks := record.Checks{r.same("Terragrunt's digest", m.Context.Terragrunt.ExecutableDigest, here)}
	if moved {
		checks = append(checks, movedCache.fail("directory of Terragrunt's cache", m.Context.Directory, "another"))
	}
	return checks
}

// SameUnit checks, before any of its hooks runs, that a stack generated the unit
// that was planned.
func SameUnit(m *record.Manifest, digest string) record.Checks {
	return record.Checks{changedUnit.same("generated unit", m.Context.Terragrunt.UnitDigest, Fact{Value: digest})}
}
