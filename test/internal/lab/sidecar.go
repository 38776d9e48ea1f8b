package lab

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	admissionv1 "k8s.io/api/admission/v1"
)

const (
	sidecarName = "istio-proxy"
	injectLabel = "sidecar.istio.io/inject"
)

// injectSidecars has a webhook add a container to each new pod that asks for one, as a service mesh does.
func (l *Lab) injectSidecars(ctx context.Context) error {
	const patch = `[{"op": "add", "path": "/spec/containers/-",
  "value": {"name": "` + sidecarName + `", "image": "none", "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}}}}]`
	certificate, err := tls.LoadX509KeyPair(filepath.Join(l.Dir, "server.crt"), filepath.Join(l.Dir, "server.key"))
	if err != nil {
		return err
	}
	authority, err := os.ReadFile(l.Config.CAFile)
	if err != nil {
		return err
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch)}
			_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
		}
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	context.AfterFunc(l.background, server.Close)
	return l.Apply(ctx, "", fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a-mesh}, webhooks: [
  {name: inject.lab.bellows.io, admissionReviewVersions: [v1], sideEffects: None, objectSelector: {matchLabels: {%s: "true"}},
   clientConfig: {url: %q, caBundle: %s}, rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}]}`,
		injectLabel, server.URL, base64.StdEncoding.EncodeToString(authority)))
}
