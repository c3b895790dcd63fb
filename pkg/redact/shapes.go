package redact

import (
	"net/url"
	"strings"
)

// appendShapes appends the parts of text that are credentials by their shape.
// It takes linear time: each search that reads ahead is either bounded, or
// moves the scan past what it has read.
func appendShapes(spans []Span, text string) []Span {
	for i := 0; i < len(text); i++ {
		var found Span
		switch c := text[i]; {
		case c == ':' && strings.HasPrefix(text[i:], "://"):
			found = urlPassword(text, i)
		case c == ':' || c == '=':
			found = assignedValue(text, i)
		case c == '-' && strings.HasPrefix(text[i:], keyHeader):
			found = privateKey(text, i)
		case tokensByInitial[c] != nil && !insideWord(text, i):
			found = Span{i, i + tokenLength(text[i:])}
		}
		if found.End > found.Start {
			spans = append(spans, found)
			i = found.End - 1
		}
	}
	return spans
}

// addShapes adds the credentials inside text, so that their copies are hidden
// too. A short or common one is hidden only where it has its shape.
func (s *Secrets) addShapes(text string) {
	const minLength = 8
	for _, span := range appendShapes(nil, text) {
		value := strings.Clone(text[span.Start:span.End])
		if len(value) < minLength || IsCommon(value) {
			continue
		}
		s.insert(value)
		s.addLines(value)
		if decoded, err := url.PathUnescape(value); err == nil {
			s.insert(decoded)
		}
	}
}

// maxLookahead bounds the search for the end of a URL's user and of a quoted value.
const maxLookahead = 2048

// webhooks are the addresses whose path is the credential.
var webhooks = []string{"hooks.slack.com/services/", "hooks.slack.com/workflows/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/"}

// urlPassword returns the credential of the URL whose "://" is at text[at].
func urlPassword(text string, at int) Span {
	start := at + len("://")
	rest := text[start:min(len(text), start+maxLookahead)]
	rest = rest[:indexOrEnd(rest, " \t\r\n\"'`")]
	for _, prefix := range webhooks {
		if strings.HasPrefix(rest, prefix) {
			return unlessPlaceholder(text, Span{start + len(prefix), start + len(rest)})
		}
	}
	// People do not escape passwords, so one may hold "@", "/", "?" or "#".
	rest, _, _ = strings.Cut(rest, "://")
	end := strings.LastIndexByte(rest, '@')
	if end < 0 {
		return Span{}
	}
	if first := strings.IndexByte(rest, '@'); strings.Contains(rest[first:end], "/") {
		end = first + strings.LastIndexByte(rest[first:first+strings.IndexByte(rest[first:], '/')], '@')
	}
	user, password, hasPassword := strings.Cut(rest[:end], ":")
	port, _, hasPath := strings.Cut(password, "/")
	switch {
	case strings.ContainsAny(user, "/?#["), hasPath && port != "" && strings.Trim(port, "0123456789") == "":
		return Span{} // the "@" is in the path
	case hasPassword:
		return unlessPlaceholder(text, Span{start + len(user) + 1, start + end})
	case len(user) >= 20 && (strings.HasSuffix(text[:at], "http") || strings.HasSuffix(text[:at], "https")):
		return unlessPlaceholder(text, Span{start, start + end}) // a token in place of a user
	}
	return Span{}
}

// assignedValue returns the value after the "=" or ":" at text[at], if the name
// before it is a credential's. That covers connection strings, query strings,
// headers, shell, JSON, YAML and HCL.
func assignedValue(text string, at int) Span {
	name, lead := nameBefore(text, at)
	isHeader := endsWith(name, "authorization")
	isParameter := text[at] == '=' && secretParameters[strings.ToLower(name)] && (strings.HasSuffix(lead, ";") || strings.HasSuffix(lead, "&") || strings.HasSuffix(lead, "?"))
	if !isHeader && !isParameter && !IsCredential(name) {
		return Span{}
	}
	rest := strings.TrimLeft(text[at+1:], " \t")
	start := len(text) - len(rest)
	for _, quote := range []string{`"`, `'`, `\"`} {
		if strings.HasPrefix(rest, quote) {
			return unlessPlaceholder(text, quotedValue(text, start+len(quote), quote))
		}
	}
	if isHeader {
		scheme, _, _ := strings.Cut(rest[:min(len(rest), 8)], " ")
		if !authSchemes[strings.ToLower(scheme)] || len(scheme) == len(rest) {
			return Span{}
		}
		start += len(scheme) + 1
	}
	ends := terminators(lead)
	value := Span{start, start + indexOrEnd(text[start:min(len(text), start+maxLookahead)], ends)}
	glued := start == at+1
	if isHeader || text[at] == '=' && glued || !glued && fillsLine(lead, text[value.End:]) {
		return extended(text, unlessPlaceholder(text, value), ends)
	}
	return Span{} // prose such as "no token: timeout", or an ARN
}

var (
	secretParameters = setOf("pwd sig signature x-amz-signature x-goog-signature sharedaccesssignature")
	authSchemes      = setOf("bearer basic token")
)

// terminators returns the characters that end an unquoted value, given the text
// before its name.
func terminators(lead string) string {
	const endOfText = "\r\n\"'`"
	switch {
	case strings.HasSuffix(lead, "&"), strings.HasSuffix(lead, "?"):
		return endOfText + " \t&"
	case strings.HasSuffix(lead, ";"): // a connection string's values may hold spaces
		return endOfText + ";"
	}
	return endOfText + " \t"
}

// extended continues a value that maxLookahead has cut.
func extended(text string, value Span, ends string) Span {
	if value.End > value.Start {
		value.End += indexOrEnd(text[value.End:], ends)
	}
	return value
}

// nameBefore returns the name that ends before text[at], and the text before it.
func nameBefore(text string, at int) (name, lead string) {
	end := at
	for end > 0 && (text[end-1] == ' ' || text[end-1] == '"' || text[end-1] == '\'' || text[end-1] == '\\') {
		end--
	}
	start := end
	for start > 0 && isTokenByte(text[start-1]) {
		start--
	}
	return text[start:end], text[:start]
}

// fillsLine reports whether an assignment is all that its line holds, as in a
// YAML or INI file.
func fillsLine(before, after string) bool {
	before, after = strings.TrimRight(before, " \t-"), strings.TrimLeft(after, " \t\r")
	return (before == "" || strings.HasSuffix(before, "\n")) && (after == "" || after[0] == '\n' || after[0] == '#')
}

// quotedValue returns the text from start to the closing quote. One that is
// missing leaves the rest of the line.
func quotedValue(text string, start int, quote string) Span {
	end := start
	for end < len(text) && text[end] != '\n' && !strings.HasPrefix(text[end:], quote) {
		if text[end] == '\\' {
			end++
		}
		end++
	}
	return Span{start, min(end, len(text))}
}

// unlessPlaceholder drops a span that only stands for a credential.
func unlessPlaceholder(text string, span Span) Span {
	value := text[span.Start:span.End]
	for _, prefix := range []string{"${", "$${", "$(", "{{", "(sensitive", "(known", "var.", "local.", "data.", "module."} {
		if strings.HasPrefix(value, prefix) {
			return Span{}
		}
	}
	name, isVariable := strings.CutPrefix(value, "$")
	isVariable = isVariable && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	isExample := strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">")
	if isVariable || isExample || placeholders[value] || strings.Trim(value, "*{}[]|>-=") == "" || isLocator(value) {
		return Span{}
	}
	return span
}

var placeholders = setOf("true false null none write read %s")

const keyHeader = "-----BEGIN "

// privateKey returns the body of the PEM private key that starts at text[at].
// Of one that is cut short, it returns what is there.
func privateKey(text string, at int) Span {
	start := privateKeyBody(text, at)
	if start < 0 {
		return Span{}
	}
	length := strings.Index(text[start:], "-----")
	if length < 0 || !strings.HasPrefix(text[start+length:], "-----END ") {
		length = len(text[start:]) - len(strings.TrimLeftFunc(text[start:], isKeyRune))
	}
	body := text[start : start+length]
	if strings.HasPrefix(strings.TrimSpace(body), Hidden) && strings.Count(body, " ") <= 1 {
		return Span{}
	}
	return Span{start + length - len(strings.TrimLeft(body, " \r\n")), start + len(strings.TrimRight(body, " \r\n"))}
}

// privateKeyBody returns the offset after the header at text[at], or -1 if it
// is not that of a private key.
func privateKeyBody(text string, at int) int {
	const longestLabel = 48
	start := at + len(keyHeader)
	label, _, closed := strings.Cut(text[start:min(len(text), start+longestLabel)], "-----")
	if !closed || !strings.Contains(label, "PRIVATE KEY") {
		return -1
	}
	return start + len(label) + len("-----")
}

func isKeyRune(r rune) bool {
	return r < 0x80 && (isLetter(byte(r)) || isDigit(byte(r))) || strings.ContainsRune("+/=\\ \t\r\n│", r)
}

func indexOrEnd(text, chars string) int {
	if i := strings.IndexAny(text, chars); i >= 0 {
		return i
	}
	return len(text)
}
