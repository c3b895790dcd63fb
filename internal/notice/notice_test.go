package notice_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tfseal/tfseal/internal/notice"
)

func post(t *testing.T, status int, lines ...string) (body string, err error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		body = string(data)
		w.WriteHeader(status)
	}))
	defer server.Close()
	n := notice.Notice{Event: notice.Waiting, Repository: "acme/infra", URL: "https://example.com/runs/1", Lines: lines}
	err = notice.Post(t.Context(), server.Client(), server.URL+"/secret-path\n", n)
	return body, err
}

func TestUsersTextStaysText(t *testing.T) {
	body, err := post(t, http.StatusOK, "<!channel> *app*\n& <https://example.com|click>")
	const heading = `"Waiting for approval: <https://example.com/runs/1|acme/infra>"`
	want := `{"text":` + heading + `,"blocks":[{"type":"section","text":{"type":"mrkdwn","text":` + heading + `}},` +
		`{"type":"section","text":{"type":"plain_text","text":"&lt;!channel&gt; *app* &amp; &lt;https://example.com|click&gt;"}}]}`
	if err != nil || body != want {
		t.Errorf("got  %s, %v\nwant %s", body, err, want)
	}
}

func TestALongNoticeFitsSlacksLimit(t *testing.T) {
	body, err := post(t, http.StatusOK, slices.Repeat([]string{strings.Repeat("&", 4000)}, 100)...)
	if err != nil || len(body) > 3000 || !strings.Contains(body, "and 90 more") {
		t.Errorf("%d bytes, %v", len(body), err)
	}
}

func TestErrorsKeepTheURLSecret(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	_, refused := post(t, http.StatusNotFound)
	for want, err := range map[string]error{
		"status 404":        refused,
		"cannot be reached": notice.Post(t.Context(), closed.Client(), closed.URL+"/secret-path", notice.Notice{}),
		"is not a URL":      notice.Post(t.Context(), closed.Client(), "secret-path", notice.Notice{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret-path") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
