package check

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tfseal/tfseal/internal/config"
	"github.com/tfseal/tfseal/pkg/review"
)

// estimate is the part of Infracost's JSON, version 0.2, that is read.
type estimate struct {
	Version    string `json:"version"`
	Currency   string `json:"currency"`
	Difference string `json:"diffTotalMonthlyCost"`
	Projects   []struct {
		Metadata struct {
			Errors []jsontext.Value `json:"errors"`
		} `json:"metadata"`
	} `json:"projects"`
	Summary struct {
		Unsupported int `json:"totalUnsupportedResources"`
	} `json:"summary"`
}

var (
	currencyPattern = regexp.MustCompile(`^[A-Z]{3}$`)
	amountPattern   = regexp.MustCompile(`^-?[0-9]{1,13}(\.[0-9]+)?$`)
)

func readInfracost(c config.Check, report []byte, code int) (Result, error) {
	if code != 0 {
		return Result{}, fmt.Errorf("it exited with %d", code)
	}
	var e estimate
	err := json.Unmarshal(report, &e, jsontext.AllowInvalidUTF8(true))
	if err != nil || e.Version != "0.2" || !currencyPattern.MatchString(e.Currency) {
		return Result{}, errors.New("its standard output is not Infracost's JSON, version 0.2; pass --format json")
	}
	for _, project := range e.Projects {
		if len(project.Metadata.Errors) > 0 {
			return Result{}, errors.New("Infracost could not read the plan") //nolint:staticcheck // a name
		}
	}
	difference, ok := cents(e.Difference)
	if !ok {
		return Result{}, errors.New(`the estimate has no monthly difference; run infracost diff --path "$TFSEAL_PLAN_JSON"`)
	}

	result := Result{Cost: &review.Cost{MonthlyCents: difference, Currency: e.Currency}}
	if threshold, ok := cents(c.Threshold); ok && difference > threshold {
		result.Findings = append(result.Findings, review.Reported{
			Rule: review.CostThreshold, Address: c.Name,
			Message: fmt.Sprintf("The monthly cost rises by %d.%02d %s, and the threshold is %s.", difference/100, difference%100, e.Currency, c.Threshold),
		})
	}
	if e.Summary.Unsupported > 0 {
		result.Findings = append(result.Findings, review.Reported{
			Rule: review.CheckResult, Severity: review.Note, Address: c.Name + ".unpriced",
			Message: fmt.Sprintf("The estimate leaves out resources that Infracost cannot price: %d.", e.Summary.Unsupported),
		})
	}
	return result, nil
}

// cents rounds a decimal amount to hundredths.
func cents(amount string) (int64, bool) {
	value, err := strconv.ParseFloat(amount, 64)
	return int64(math.Round(value * 100)), err == nil && amountPattern.MatchString(amount)
}
