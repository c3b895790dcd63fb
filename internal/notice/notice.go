// Package notice posts a run's news to a Slack incoming webhook, or to any
// service that takes the same form.
package notice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Event is what a Notice announces.
type Event string

// The events.
const (
	Waiting Event = "Waiting for approval"
	Applied Event = "Applied"
	Failed  Event = "Failed"
)

const (
	timeout = 10 * time.Second
	// Slack refuses a section of more than 3,000 characters.
	maxLines      = 10
	maxLineLength = 250
)

// Notice is one message.
type Notice struct {
	Event Event
	// Repository is OWNER/NAME and URL the run's page, both as GitHub gives them.
	Repository, URL string
	// Lines may hold anybody's text. They are sent as plain text, in which
	// Slack makes no link, mention or formatting.
	Lines []string
}

type message struct {
	// Text is for notifications, and for services that know no blocks.
	Text   string  `json:"text"`
	Blocks []block `json:"blocks"`
}

type block struct {
	Type string `json:"type"`
	Text text   `json:"text"`
}

type text struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

func (n Notice) message() message {
	heading := fmt.Sprintf("%s: <%s|%s>", n.Event, escape(n.URL), escape(n.Repository))
	m := message{Text: heading, Blocks: []block{{"section", text{"mrkdwn", heading}}}}
	var lines []string
	for _, line := range n.Lines[:min(len(n.Lines), maxLines)] {
		line = escape(strings.Join(strings.Fields(line), " "))
		lines = append(lines, fmt.Sprintf("%.*s", maxLineLength, line))
	}
	if len(n.Lines) > maxLines {
		lines = append(lines, fmt.Sprintf("and %d more", len(n.Lines)-maxLines))
	}
	if len(lines) > 0 {
		m.Blocks = append(m.Blocks, block{"section", text{"plain_text", strings.Join(lines, "\n")}})
	}
	return m
}

// Post sends a notice once. The webhook's URL is a secret, so no error quotes it.
func Post(ctx context.Context, client *http.Client, webhook string, n Notice) error {
	body, err := json.Marshal(n.message(), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(webhook), bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return errors.New("notice-webhook is not a URL; it should start with https://")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("the webhook cannot be reached: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered with status %d; check that notice-webhook is still valid", response.StatusCode)
	}
	return nil
}
