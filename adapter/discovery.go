package adapter

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"regexp"
)

var discoveryPath = regexp.MustCompile(`^/apis/[^/]+/[^/]+/?$`)

// finishDiscovery lets a request for an API's list of metrics run to its end, whether or not the
// caller stays. kube-apiserver probes that path several times a minute and hangs up once it has the
// status, and the server library logs errors whenever that cuts a long list short.
func finishDiscovery(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || !discoveryPath.MatchString(r.URL.Path) {
			next.ServeHTTP(w, r)
			return
		}
		reply := &bufferedReply{header: http.Header{}, status: http.StatusOK}
		next.ServeHTTP(reply, r.WithContext(context.WithoutCancel(r.Context())))
		maps.Copy(w.Header(), reply.header)
		w.WriteHeader(reply.status)
		_, _ = reply.WriteTo(w)
	})
}

type bufferedReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *bufferedReply) Header() http.Header    { return r.header }
func (r *bufferedReply) WriteHeader(status int) { r.status = status }
