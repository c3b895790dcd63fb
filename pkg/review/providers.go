package review

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// clouds are the providers whose schemas the tables cover.
	clouds = set(`aws google azurerm kubernetes`)
	// utilities are the providers that manage nothing outside the state and the runner.
	utilities = set(`terraform null random local time tls archive external http cloudinit template`)
)

func providerOf(resourceType string) string {
	provider, _, _ := strings.Cut(resourceType, "_")
	return provider
}

// isUnrecognized reports whether a type can be judged only by the words in its
// name and attributes.
func isUnrecognized(resourceType string) bool {
	provider := providerOf(resourceType)
	return !clouds[provider] && !utilities[provider] && bindings[resourceType] == nil
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	version   = regexp.MustCompile(`^v\d+$`)
)

// snakeCase spells an API's name, such as DBInstance, as Terraform would.
func snakeCase(name string) string {
	if lower := strings.ToLower(name); lower == name {
		return name
	}
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}

// words splits a name, leaving out versions such as v2.
func words(name string) []string {
	list := strings.FieldsFunc(snakeCase(name), func(r rune) bool { return strings.ContainsRune("_-./:", r) })
	return slices.DeleteFunc(list, version.MatchString)
}

func hasAny(list []string, wanted map[string]bool) bool {
	return slices.ContainsFunc(list, func(word string) bool { return wanted[word] })
}

var manifestKind = regexp.MustCompile(`(?m)^"?kind"?:\s*"?(\w+)`)

// innerType returns the type of the object that a generic resource manages,
// spelt like a resource type. It is empty for any other resource.
func innerType(resourceType string, v field) string {
	switch resourceType {
	case "kubernetes_manifest":
		return "kubernetes_" + snakeCase(v.get("manifest.kind").Text())
	case "kubectl_manifest":
		kind := v.get("kind").Text()
		if m := manifestKind.FindSubmatch(v.get("yaml_body").Bytes()); kind == "" && m != nil {
			kind = string(m[1])
		}
		return "kubernetes_" + snakeCase(kind)
	case "aws_cloudcontrolapi_resource":
		return strings.Join(words(v.get("type_name").Text()), "_")
	case "azapi_resource":
		name, _, _ := strings.Cut(v.get("type").Text(), "@")
		if stem, ok := strings.CutSuffix(name, "ies"); ok {
			name = stem + "y"
		}
		return strings.Join(words(strings.TrimSuffix(name, "s")), "_")
	}
	return ""
}
