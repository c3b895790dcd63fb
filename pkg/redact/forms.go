package redact

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	htmlEscaper = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "\u2028", `\u2028`, "\u2029", `\u2029`)
	hclEscaper  = strings.NewReplacer("${", "$${", "%{", "%%{")
	urlAlphabet = strings.NewReplacer("+", "-", "/", "_")
)

// appendForms appends v as Terraform and common functions would write it.
func appendForms(forms []string, v string) []string {
	if len(v) < minWord {
		return append(forms, strconv.Quote(v), base64.StdEncoding.EncodeToString([]byte(v)))
	}
	forms = append(forms, v)
	if query := url.QueryEscape(v); query != v {
		inJSON, inGo := jsonEscape(v), strconv.Quote(v)
		inGo = inGo[1 : len(inGo)-1]
		inHTML := htmlEscaper.Replace(inJSON)
		forms = append(forms, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(v), url.User(v).String(),
			inJSON, inHTML, jsonEscape(inJSON), jsonEscape(inHTML), inGo, hclEscaper.Replace(inGo), hclEscaper.Replace(v))
		// Lines, and the members of a document, are secrets of their own.
		if !strings.ContainsAny(v, "\r\n") && v[0] != '{' {
			forms = appendPhrases(forms, v)
		}
	}
	return appendBase64(forms, v)
}

// appendPhrases appends the shortest long run of words from each word on, since
// YAML and Terraform's error messages wrap a line at any space.
func appendPhrases(forms []string, v string) []string {
	for rest, more := v, strings.Contains(v, " "); more && len(rest) >= minPhrase; _, rest, more = strings.Cut(rest, " ") {
		word, _, _ := strings.Cut(rest[minPhrase:], " ")
		if phrase := rest[:minPhrase+len(word)]; !strings.Contains(" "+phrase, "  ") { // padding tells nothing
			forms = append(forms, phrase)
		}
	}
	return forms
}

// appendBase64 appends v's encoding and, for each of the three offsets that v
// can have in longer data, the characters that depend on v alone.
func appendBase64(forms []string, v string) []string {
	first := len(forms)
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString([]byte("\x00\x00"[:offset] + v))
		if offset == 0 {
			forms = append(forms, encoded)
		}
		if len(v) < minAnywhere {
			break
		}
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(v))*8/6])
	}
	for _, form := range forms[first:] {
		if strings.ContainsAny(form, "+/") {
			forms = append(forms, urlAlphabet.Replace(form))
		}
	}
	return forms
}

func jsonEscape(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 is replaced, as every encoder does
	return string(quoted[1 : len(quoted)-1])
}
