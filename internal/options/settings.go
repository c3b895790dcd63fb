package options

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ofOneStep are the inputs that differ from step to step, or are secret.
var ofOneStep = []string{"command", "settings", "seal", "order", "batch", "results", "github-token", "terraform-env", "encryption-key", "notice-webhook"}

// IsShared reports whether the input is the same for a whole run. Such an input
// is also one of the reusable workflow's, and can come in settings.
func (in Input) IsShared() bool { return !slices.Contains(ofOneStep, in.Name) }

// parseSettings returns the text of each shared input in a JSON object. It
// ignores other keys, because a workflow has inputs of its own.
func parseSettings(source string) (map[string]string, error) {
	if strings.TrimSpace(source) == "" {
		return map[string]string{}, nil
	}
	var object map[string]jsontext.Value
	if json.Unmarshal([]byte(source), &object) != nil {
		return nil, errors.New("settings: it is not a JSON object with each key once; set it to ${{ toJSON(inputs) }}")
	}
	texts := map[string]string{}
	for _, in := range Inputs(new(Values)) {
		value, given := object[in.Name]
		if !given || !in.IsShared() {
			continue
		}
		switch value.Kind() {
		case '"', 'n':
			var text string
			if err := json.Unmarshal(value, &text); err != nil {
				return nil, fmt.Errorf("settings: %s: %w", in.Name, err)
			}
			texts[in.Name] = text
		case '{', '[':
			return nil, fmt.Errorf("settings: %s is a list or an object; write it as the text that the input takes", in.Name)
		default:
			texts[in.Name] = string(value)
		}
	}
	return texts, nil
}

// firstSet returns the first text that is not blank.
func firstSet(texts ...string) string {
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			return text
		}
	}
	return ""
}
