package review_test

import (
	"fmt"
	"testing"

	"github.com/tfseal/tfseal/pkg/review"
)

// largeChanges make one resource with n of something. Time should grow with n.
var largeChanges = map[string]func(n int) sketch{
	"open-ports": func(n int) sketch {
		rules := func(first int) object {
			return object{"ingress": repeat(n, func(i int) any {
				return object{"protocol": "tcp", "from_port": first + 3*i, "to_port": first + 3*i, "cidr_blocks": []any{"0.0.0.0/0"}}
			})}
		}
		return sketch{Type: "aws_security_group", Before: rules(0), Set: rules(1)}
	},
	"ordered-rules": func(n int) sketch {
		rules := func(shift int) object {
			return object{"security_rule": repeat(n, func(i int) any {
				return object{
					"access": []string{"Allow", "Deny"}[i%2], "direction": "Inbound", "protocol": "Tcp", "priority": shift + i,
					"source_address_prefix": "*", "destination_port_range": fmt.Sprint(3 * (n - i)),
				}
			})}
		}
		return sketch{Type: "azurerm_network_security_group", Before: rules(101), Set: rules(100)}
	},
	"guessed-rules": func(n int) sketch {
		return sketch{Type: "hcloud_firewall", Create: object{"rule": repeat(n, func(i int) any {
			return object{"direction": "in", "protocol": "tcp", "port": fmt.Sprint(3 * i), "source_ips": []any{"0.0.0.0/0"}}
		})}}
	},
	"members": func(n int) sketch {
		members := func(first int) object {
			return object{"role": "roles/viewer", "members": repeat(n, func(i int) any { return fmt.Sprint("user:", first+i) })}
		}
		return sketch{Type: "google_project_iam_binding", Before: members(0), Set: members(n / 2)}
	},
	"replace-paths": func(n int) sketch {
		s := sketch{Type: "aws_instance", Before: object{}, Set: object{}}
		for i := range n {
			name := fmt.Sprint("a", i)
			s.Before[name], s.Set[name] = "old", "new"
			s.Replace = append(s.Replace, name)
		}
		return s
	},
}

func repeat(n int, item func(i int) any) []any {
	list := make([]any, n)
	for i := range list {
		list[i] = item(i)
	}
	return list
}

func BenchmarkOneLargeResource(b *testing.B) {
	for name, change := range largeChanges {
		for _, n := range []int{5_000, 20_000} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				text := planSketch{sketch: change(n)}.json(b)
				for b.Loop() {
					if r := judge(b, text, values); r.Verdict == review.Safe {
						b.Fatal("the change is safe, so the rules did not read it")
					}
				}
			})
		}
	}
}
