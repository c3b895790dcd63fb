package githubtest

import (
	"net/http"
	"strings"
)

type secret struct {
	environment string
	Name        string `json:"name"`
}

type variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// SetSecret makes a secret exist in an environment, or with none in the repository.
// Reading it needs the permission environments or secrets, which only a Token should be given.
func (s *Server) SetSecret(environment, name string) {
	defer s.lock()()
	s.secrets = append(s.secrets, secret{environment, strings.ToUpper(name)})
}

// SetVariable sets a variable of the repository. Reading it needs the permission variables.
func (s *Server) SetVariable(name, value string) {
	defer s.lock()()
	s.variables = append(s.variables, variable{strings.ToUpper(name), value})
}

func (s *Server) getSecret(c *call) reply {
	return newest(c, s.secrets, func(have secret) bool {
		return strings.EqualFold(have.environment, c.values["environment_name"]) && strings.EqualFold(have.Name, c.values["secret_name"])
	})
}

func (s *Server) getVariable(c *call) reply {
	return newest(c, s.variables, func(have variable) bool { return strings.EqualFold(have.Name, c.values["name"]) })
}

func newest[T any](c *call, settings []T, matches func(T) bool) reply {
	if c.grant == nil {
		return refuse(http.StatusUnauthorized, "Requires authentication")
	}
	if found := newestFirst(settings, matches); len(found) > 0 {
		return answer(http.StatusOK, found[0])
	}
	return notFound()
}

func (s *Server) getRetention(*call) reply {
	return answer(http.StatusOK, struct {
		Days int `json:"days"`
		Most int `json:"maximum_allowed_days"`
	}{s.config.RetentionDays, 400})
}
