package flow

import "errors"

// ErrUpstreamMissing marks a root that cannot be planned until a root that it
// depends on has been applied: its plan would rest on mock outputs, or on none.
var ErrUpstreamMissing = errors.New("an upstream root has not been applied yet")
