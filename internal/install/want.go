package install

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/go-version"

	"github.com/tfseal/tfseal/internal/terraform"
)

// Want is the versions that would do.
type Want struct {
	exact       string
	constraints version.Constraints
	inherited   version.Constraints
	pattern     *regexp.Regexp
	oldest      bool
}

// ParseWant reads what a user asked for: nothing, a version, a series such as
// 1.9, constraints, or one of the version managers' words latest, latest:REGEXP,
// latest-allowed and min-required. Unless that is exact, a version must also
// meet the requirements.
func ParseWant(asked string, requirements terraform.Requirements) (w Want, err error) {
	required := requirements.Versions
	asked = strings.TrimSpace(asked)
	bare := strings.TrimPrefix(asked, "v")
	pattern, hasPattern := strings.CutPrefix(asked, "latest:")
	switch {
	case exactVersion.MatchString(bare):
		if !supported(bare) {
			return w, fmt.Errorf("%s is %w: use %s or later", bare, terraform.ErrUnsupported, terraform.Oldest)
		}
		return Want{exact: bare}, nil
	case hasPattern:
		if w.pattern, err = regexp.Compile(pattern); err != nil {
			return w, fmt.Errorf("%.80q: %w", asked, err)
		}
	case series.MatchString(bare):
		required = append(slices.Clip(required), "~> "+strings.TrimSuffix(bare, ".x")+".0")
	case asked == "min-required":
		w.oldest = true
	case asked != "" && asked != "latest" && asked != "latest-allowed":
		required = append(slices.Clip(required), asked)
	}
	if w.constraints, err = parseConstraints(required); err != nil {
		return w, err
	}
	w.inherited, err = parseConstraints(requirements.Inherited)
	return w, err
}

func parseConstraints(texts []string) (version.Constraints, error) {
	var all version.Constraints
	for _, text := range texts {
		constraints, err := version.NewConstraint(text)
		if err != nil {
			return nil, fmt.Errorf("%.80q is neither a version such as 1.9.8 nor a constraint such as ~> 1.9", text)
		}
		all = append(all, constraints...)
	}
	return all, nil
}

var series = regexp.MustCompile(`^\d+(\.\d+)?(\.x)?$`)

func supported(number string) bool { return terraform.Version{Number: number}.Check() == nil }

// Any reports whether every supported version would do.
func (w Want) Any() bool {
	return w.exact == "" && w.pattern == nil && len(w.constraints)+len(w.inherited) == 0
}

// TooOld reports whether the constraints allow an unsupported release at most. It
// asks no server: it tries the first and a late patch of each series, and each
// version that a constraint names.
func (w Want) TooOld() bool {
	var tried []string
	for minor := range 100 {
		tried = append(tried, fmt.Sprintf("1.%d.0", minor), fmt.Sprintf("1.%d.99", minor))
	}
	tried = append(tried, fullVersion.FindAllString(w.constraints.String(), -1)...)
	return w.exact == "" && w.pattern == nil && !slices.ContainsFunc(tried, w.Allows)
}

var fullVersion = regexp.MustCompile(`\d+\.\d+\.\d+`)

// Allows reports whether a version would do. A pre-release must be named exactly.
func (w Want) Allows(number string) bool {
	if w.exact != "" {
		return number == w.exact
	}
	v, err := version.NewVersion(number)
	return err == nil && exactVersion.MatchString(number) && v.Prerelease() == "" && supported(number) &&
		w.constraints.Check(v) && (w.pattern == nil || w.pattern.MatchString(number)) &&
		(w.inherited.Check(v) || !terraform.Version{Number: number}.Inherits())
}

// Resolve returns the newest release that would do. An exact version costs no request.
func (in *Installer) Resolve(ctx context.Context, w Want) (string, error) {
	if w.exact != "" {
		return w.exact, nil
	}
	all, err := in.releases(ctx)
	if err != nil {
		return "", fmt.Errorf("list the releases of %s: %w", in.Tool, err)
	}
	allowed := slices.DeleteFunc(all, func(number string) bool { return !w.Allows(number) })
	if len(allowed) == 0 {
		asked := slices.Concat(w.constraints, w.inherited).String()
		if w.pattern != nil {
			asked = strings.TrimSpace(w.pattern.String() + " " + asked)
		}
		return "", fmt.Errorf("a release of %s that meets %q is %w; tfseal needs %s or later", in.Tool, asked, ErrUnavailable, terraform.Oldest)
	}
	// A constraint that no longer binds still says which release its author used.
	meant := slices.DeleteFunc(slices.Clone(allowed), func(number string) bool {
		return !w.inherited.Check(version.Must(version.NewVersion(number)))
	})
	if len(meant) > 0 {
		allowed = meant
	}
	order := func(a, b string) int {
		return version.Must(version.NewVersion(a)).Compare(version.Must(version.NewVersion(b)))
	}
	if w.oldest {
		return slices.MinFunc(allowed, order), nil
	}
	return slices.MaxFunc(allowed, order), nil
}

// releases reads the index, which nobody signs: it can only choose among signed releases.
func (in *Installer) releases(ctx context.Context) (numbers []string, err error) {
	if in.Tool == terraform.OpenTofu {
		index, err := readIndex[[]struct {
			ID string `json:"id"`
		}](ctx, in, in.site(opentofuIndex)+"/api.json")
		for _, v := range index {
			numbers = append(numbers, v.ID)
		}
		return numbers, err
	}
	index, err := readIndex[map[string]struct{}](ctx, in, in.site(hashicorpReleases)+"/terraform/index.json")
	return slices.Collect(maps.Keys(index)), err
}

func readIndex[T any](ctx context.Context, in *Installer, address string) (T, error) {
	var index struct {
		Versions T `json:"versions"`
	}
	data, err := in.read(ctx, address)
	if err == nil && json.Unmarshal(data, &index) != nil {
		err = fmt.Errorf("the index is %w: the server sent something else", ErrUnavailable)
	}
	return index.Versions, err
}
