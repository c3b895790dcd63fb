package artifact

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const maxPart = 64

// Name joins parts with hyphens into a legal artifact name. A part of up to 64
// letters, digits, dots, hyphens and underscores is kept as it is. Any other
// is reduced to those and given a digest of the original, so that "a/b" and
// "a:b" stay apart. Name(x) + "-" is a prefix of every Name(x, y).
func Name(parts ...string) string {
	if len(parts) == 0 {
		return namePart("")
	}
	legal := make([]string, len(parts))
	for i, part := range parts {
		legal[i] = namePart(part)
	}
	return strings.Join(legal, "-")
}

func namePart(text string) string {
	plain := strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '.' || c == '-' {
			return c
		}
		return '_'
	}, text)
	if plain == text && len(text) <= maxPart && strings.Trim(text, ".") != "" {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%.*s_%x", maxPart-13, plain, sum[:6])
}
