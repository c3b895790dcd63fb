package githubtest

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	repo  = "/repos/{owner}/{repo}"
	twirp = "/twirp/github.actions.results.api.v1.ArtifactService/"
)

type route struct {
	method, pattern string
	needs           string // the permission's name; empty where there is none, or the handler decides
	serve           func(*Server, *call) reply
	segments        []string
}

func (r route) isREST() bool {
	return strings.HasPrefix(r.pattern, repo)
}

func on(method, pattern, needs string, serve func(*Server, *call) reply) route {
	return route{method, pattern, needs, serve, strings.Split(pattern, "/")}
}

var routes = []route{
	on("GET", repo, "", (*Server).getRepository),
	on("GET", repo+"/collaborators/{username}/permission", "", (*Server).getPermission),
	on("GET", repo+"/git/ref/{ref}", "contents", (*Server).getRef),
	on("GET", repo+"/git/tags/{tag_sha}", "contents", (*Server).getTag),
	on("GET", repo+"/compare/{basehead}", "contents", (*Server).compare),
	on("GET", repo+"/contents/{path}", "contents", (*Server).getContents),
	on("GET", repo+"/activity", "contents", (*Server).listActivity),

	on("GET", repo+"/pulls", "pull-requests", (*Server).listPulls),
	on("GET", repo+"/pulls/{pull_number}", "pull-requests", (*Server).getPull),
	on("GET", repo+"/pulls/{pull_number}/reviews", "pull-requests", (*Server).listReviews),
	on("GET", repo+"/commits/{commit_sha}/pulls", "pull-requests", (*Server).listPullsOfCommit),

	on("GET", repo+"/issues", "issues", (*Server).listIssues),
	on("POST", repo+"/issues", "issues", (*Server).createIssue),
	on("GET", repo+"/issues/comments", "", (*Server).listAllComments),
	on("GET", repo+"/issues/comments/{comment_id}", "", onComment((*Server).getComment)),
	on("PATCH", repo+"/issues/comments/{comment_id}", "", onComment((*Server).updateComment)),
	on("DELETE", repo+"/issues/comments/{comment_id}", "", onComment((*Server).deleteComment)),
	on("PATCH", repo+"/issues/{issue_number}", "", onIssue((*Server).updateIssue)),
	on("GET", repo+"/issues/{issue_number}/comments", "", onIssue((*Server).listComments)),
	on("POST", repo+"/issues/{issue_number}/comments", "", onIssue((*Server).createComment)),
	on("POST", repo+"/issues/{issue_number}/labels", "", onIssue((*Server).addLabels)),
	on("DELETE", repo+"/issues/{issue_number}/labels/{name}", "", onIssue((*Server).removeLabel)),

	on("GET", repo+"/commits/{ref}/statuses", "statuses", (*Server).listStatuses),
	on("POST", repo+"/statuses/{sha}", "", (*Server).createStatus),
	on("GET", repo+"/deployments", "deployments", (*Server).listDeployments),
	on("POST", repo+"/deployments", "", (*Server).createDeployment),
	on("GET", repo+"/deployments/{deployment_id}/statuses", "deployments", (*Server).listDeploymentStatuses),
	on("POST", repo+"/deployments/{deployment_id}/statuses", "deployments", (*Server).createDeploymentStatus),

	on("GET", repo+"/environments/{environment_name}", "actions", (*Server).getEnvironment),
	on("GET", repo+"/environments/{environment_name}/secrets/{secret_name}", "environments", (*Server).getSecret),
	on("GET", repo+"/actions/secrets/{secret_name}", "secrets", (*Server).getSecret),
	on("GET", repo+"/actions/variables/{name}", "variables", (*Server).getVariable),
	on("GET", repo+"/actions/oidc/customization/sub", "actions", (*Server).getSubjectTemplate),
	on("GET", repo+"/actions/permissions/artifact-and-log-retention", "administration", (*Server).getRetention),
	on("GET", repo+"/actions/runs", "actions", (*Server).listRuns),
	on("GET", repo+"/actions/runs/{run_id}", "actions", onRun((*Server).getRun)),
	on("POST", repo+"/actions/workflows/{workflow_id}/dispatches", "actions", (*Server).dispatchWorkflow),
	on("GET", repo+"/actions/runs/{run_id}/attempts/{attempt_number}/jobs", "actions", onRun((*Server).listJobs)),
	on("GET", repo+"/actions/runs/{run_id}/approvals", "actions", onRun((*Server).listApprovals)),
	on("GET", repo+"/actions/runs/{run_id}/artifacts", "actions", onRun((*Server).listArtifacts)),
	on("GET", repo+"/actions/artifacts", "actions", func(s *Server, c *call) reply { return s.listArtifacts(c, nil) }),
	on("DELETE", repo+"/actions/artifacts/{artifact_id}", "actions", (*Server).deleteArtifact),
	on("GET", repo+"/actions/artifacts/{artifact_id}/{archive_format}", "actions", (*Server).downloadArtifact),

	on("POST", twirp+"CreateArtifact", "", rpc((*Server).rpcCreate)),
	on("POST", twirp+"FinalizeArtifact", "", rpc((*Server).rpcFinalize)),
	on("POST", twirp+"ListArtifacts", "", rpc((*Server).rpcList)),
	on("POST", twirp+"GetSignedArtifactURL", "", rpc((*Server).rpcSign)),
	on("POST", twirp+"DeleteArtifact", "", rpc((*Server).rpcDelete)),
	on("PUT", "/blob/results/{artifact_id}", "", onBlob((*Server).putBlob)),
	on("GET", "/blob/results/{artifact_id}", "", onBlob((*Server).getBlob)),

	on("GET", "/_services/idtoken", "", (*Server).mintToken),
	on("GET", issuerPath+"/.well-known/jwks", "", (*Server).getKeys),
}

// match finds a request's route, or one that answers 404.
func match(method, escapedPath string) (route, map[string]string) {
	segments := strings.Split(escapedPath, "/")
	for _, r := range routes {
		if r.method != method {
			continue
		}
		// A ref, a path or a range at the end of a route may hold slashes.
		given, last := segments, len(r.segments)-1
		if tail := r.segments[last]; len(given) > last+1 && (tail == "{ref}" || tail == "{path}" || tail == "{basehead}") {
			given = append(given[:last:last], strings.Join(given[last:], "/"))
		}
		if !r.fits(given) {
			continue
		}
		values := map[string]string{}
		for i, segment := range r.segments {
			if strings.HasPrefix(segment, "{") {
				values[strings.Trim(segment, "{}")], _ = url.PathUnescape(given[i])
			}
		}
		return r, values
	}
	return route{serve: func(*Server, *call) reply { return refuse(http.StatusNotFound, "githubtest has no such route") }}, nil
}

func (r route) fits(segments []string) bool {
	if len(segments) != len(r.segments) {
		return false
	}
	for i, segment := range r.segments {
		if segment != segments[i] && !strings.HasPrefix(segment, "{") {
			return false
		}
	}
	return true
}

// RESTRoutes returns the method and route of each REST operation that is served, sorted.
func RESTRoutes() []string {
	served := each(newestFirst(routes, route.isREST), func(r route) string { return r.method + " " + r.pattern })
	slices.Sort(served)
	return served
}
