package terragrunt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfseal/tfseal/internal/terraform"
	"github.com/tfseal/tfseal/internal/tfconfig"
)

// process is one run of Terragrunt.
type process struct {
	Program
	// name is for messages, such as "terragrunt plan".
	name, dir string
	args      []string
	// log gets what Terragrunt and its hooks print, and may be nil.
	log io.Writer
	// serve, if set, runs the tool in Terragrunt's stead. It is called at most once.
	serve func(request) error
	// initialized is the working folder in which tfseal has run init.
	initialized string

	folder   string
	printed  []byte
	served   bool
	serveErr error
}

// run returns the process's stdout, unless that goes to the log. The error of
// serve comes before Terragrunt's own, whatever the unit's errors block ignores.
func (p *process) run(ctx context.Context) (stdout []byte, err error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("%s was not started: %w", p.name, err)
	}
	p.folder, err = os.MkdirTemp(p.TempDir, "terragrunt-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(p.folder)
	code, err := p.start(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s was not started: %w", p.name, err)
	}
	noteErr := errors.Join(p.flush(), p.restoreLocks())
	switch {
	case p.serveErr != nil:
		return nil, p.serveErr
	case code != 0:
		return nil, p.failure(ctx, code)
	case noteErr != nil:
		return nil, noteErr
	case p.serve != nil && !p.served:
		return nil, fmt.Errorf("%s ended without running the tool; check the unit's exclude and errors blocks", p.name)
	}
	return os.ReadFile(p.file("stdout"))
}

func (p *process) file(name string) string { return filepath.Join(p.folder, name) }

// start runs the process to its end. Its output goes to files, so that a
// program that a hook leaves running holds no pipe of ours open.
func (p *process) start(ctx context.Context) (code int, err error) {
	cmd := exec.Command(p.Path, p.args...)
	cmd.Dir = p.dir
	cmd.Env, err = p.environment()
	if err != nil {
		return 0, err
	}
	stdout, stdoutErr := os.Create(p.file("stdout"))
	log, logErr := os.Create(p.file("log"))
	requests, requestEnd, requestErr := os.Pipe()
	replyEnd, replies, replyErr := os.Pipe()
	defer closeAll(stdout, log, requests, requestEnd, replyEnd, replies)
	if err := errors.Join(stdoutErr, logErr, requestErr, replyErr); err != nil {
		return 0, err
	}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdout, log, []*os.File{requestEnd, replyEnd}
	if p.serve != nil {
		cmd.Stdout = log
	}
	if err := startDetached(cmd); err != nil {
		return 0, err
	}
	p.attend(ctx, cmd, requests, replies)
	return cmd.ProcessState.ExitCode(), nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close() // one that was never opened is nil, and only says so
	}
}

// attend serves the relay until Terragrunt has ended. While the tool runs, a
// cancel reaches only the tool, which then saves its state.
func (p *process) attend(ctx context.Context, cmd *exec.Cmd, requests io.Reader, replies io.Writer) {
	ended, incoming := make(chan struct{}), make(chan request)
	go func() {
		_ = cmd.Wait() // ProcessState says how it ended
		close(ended)
	}()
	go readRequests(requests, incoming, ended)
	for cancelled := ctx.Done(); ; {
		select {
		case <-ended:
			return
		case <-cancelled:
			interruptAll(cmd.Process)
			cancelled = nil
		case r := <-incoming:
			_, _ = replies.Write([]byte{p.answer(r)}) // a relay that is gone makes Terragrunt fail
		}
	}
}

func readRequests(from io.Reader, to chan<- request, ended <-chan struct{}) {
	decoder := jsontext.NewDecoder(from)
	for {
		var r request
		if json.UnmarshalDecode(decoder, &r) != nil {
			return
		}
		select {
		case to <- r:
		case <-ended:
			return
		}
	}
}

// answer returns the relay's exit code. A retry gets the first answer again: no
// plan is applied twice.
func (p *process) answer(r request) byte {
	if p.serve == nil {
		return 1
	}
	if !p.served {
		p.served = true
		r.Env = slices.DeleteFunc(r.Env, func(pair string) bool { return strings.HasPrefix(pair, "TFSEAL_RELAY_") })
		p.Secrets.AddEnv(r.Env)
		p.serveErr = p.flush()
		if p.serveErr == nil {
			p.serveErr = p.serve(r)
		}
	}
	if p.serveErr != nil {
		return 1
	}
	return 0
}

// quotedValue matches the lines with which HCL explains an error by the values
// in its expression. They may come from a decrypted file.
var quotedValue = regexp.MustCompile(`^(ERROR|WARN)\s+(with|[,.]|(with )?\w\S*[.\[].* (as|set to) .*)\s*$`)

// flush learns the dependencies' secrets, and only then logs what was printed.
func (p *process) flush() error {
	if err := p.eachNote("outputs-", p.learnOutputs); err != nil {
		return err
	}
	all, err := os.ReadFile(p.file("log"))
	if err != nil {
		return err
	}
	for line := range bytes.Lines(all[min(len(p.printed), len(all)):]) {
		if p.log != nil && len(bytes.TrimSpace(line)) > 0 && !quotedValue.Match(line) {
			_, _ = fmt.Fprintf(p.log, "%s\n", bytes.TrimRight(line, "\n")) // a broken log stops nothing
		}
	}
	p.printed = all
	return nil
}

func (p *process) eachNote(prefix string, read func([]byte) error) error {
	entries, err := os.ReadDir(p.file("notes"))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			data, readErr := os.ReadFile(filepath.Join(p.file("notes"), entry.Name()))
			err = errors.Join(err, readErr, read(data))
		}
	}
	return err
}

// learnOutputs passes over what is not the JSON of outputs, as a hook may ask for one value.
func (p *process) learnOutputs(printed []byte) error {
	var outputs map[string]struct {
		Sensitive bool                    `json:"sensitive"`
		Value     ctyjson.SimpleJSONValue `json:"value"`
	}
	start := max(0, bytes.IndexByte(printed, '{')) // warnings may come first
	_ = json.UnmarshalDecode(jsontext.NewDecoder(bytes.NewReader(printed[start:])), &outputs)
	for _, output := range outputs {
		if output.Sensitive {
			p.Secrets.Add(tfconfig.Strings(output.Value.Value)...)
		}
	}
	return nil
}

func (p *process) restoreLocks() error {
	return p.eachNote("lock-", func(data []byte) error {
		var lock keptLock
		if err := json.Unmarshal(data, &lock); err != nil {
			return err
		}
		return lock.restore()
	})
}

// failureLines is how much of Terragrunt's output explains a failure.
const failureLines = 30

func (p *process) failure(ctx context.Context, code int) error {
	var lines []string
	var summary string
	for line := range strings.Lines(string(p.printed)) {
		text, isError := strings.CutPrefix(strings.TrimSpace(line), "ERROR ")
		if isError && summary == "" {
			summary = strings.TrimSpace(strings.TrimPrefix(text, "Error: "))
		}
		if text != "" && !quotedValue.MatchString(line) {
			lines = append(lines, text)
		}
	}
	return &terraform.Error{Command: p.name, ExitCode: code, Interrupted: ctx.Err() != nil, Diagnostics: []terraform.Diagnostic{{
		Severity: terraform.SeverityError,
		Summary:  cmp.Or(summary, "Terragrunt failed"),
		Detail:   strings.Join(lines[max(0, len(lines)-failureLines):], "\n"),
	}}}
}
