package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/bellows-k8s/bellows/test/internal/lab"
)

const (
	// constantValues serve a metric that needs no fresh samples, and a webhook.
	constantValues = `{resizer: {webhook: {enabled: true}}, rules: {default: false, external: [{seriesQuery: backlog, resources: {namespaced: false},
  metricsQuery: 'vector(1)', default: 1}]}}`
	selfManaged = "{}"
	unverified  = "selfManagedTLS: {enabled: false}"
	certManager = "certManager: {enabled: true}"

	firstWithPolicies = "1.30"
	certificateEnd    = "-----END CERTIFICATE-----\n"
)

func newServingCertificate(t *testing.T) (ca, certificate, key string) {
	chain, keyPEM, err := cert.GenerateSelfSignedCertKey("bellows.bellows.svc", nil, nil)
	require.NoError(t, err)
	parts := strings.SplitAfter(string(chain), certificateEnd)
	return parts[1], parts[0], string(keyPEM)
}

func newTLSValues(t *testing.T) string {
	ca, certificate, key := newServingCertificate(t)
	return fmt.Sprintf("tls: {enable: true, ca: %q, certificate: %q, key: %q}", ca, certificate, key)
}

// issueCertificate does cert-manager's part for the release's Certificate.
func (r *rollingRelease) issueCertificate() {
	name := r.kubectl("get", "certificate", "bellows-cert", "--namespace="+releaseNamespace, "--output=jsonpath={.spec.secretName}")
	if r.kubectl("get", "secret", name, "--namespace="+releaseNamespace, "--ignore-not-found") != "" {
		return
	}
	ca, certificate, key := newServingCertificate(r.t)
	r.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {ca.crt: %q, tls.crt: %q, tls.key: %q},
  metadata: {name: %s, namespace: bellows, annotations: {cert-manager.io/certificate-name: bellows-cert}}}`, ca, certificate, key, name))
}

// changeTo upgrades to a source, and waits until the API server trusts the new pods and no others.
func (r *rollingRelease) changeTo(source string) {
	r.t.Helper()
	r.t.Logf("changing to %.40s", source)
	r.upgrade(constantValues, source)
	if source == certManager {
		r.issueCertificate()
	}
	r.rollOut()
	r.awaitTrust(source != unverified)
	r.assertNothingForbidden()
}

func (r *rollingRelease) awaitTrust(verifies bool) {
	r.t.Helper()
	r.eventually(func(t *assert.CollectT) {
		trust, err := r.trustOf(lab.External)
		require.NoError(t, err)
		require.Equal(t, !verifies, trust.InsecureSkipTLSVerify)
		if verifies {
			require.Equal(t, 1, bytes.Count(trust.CABundle, []byte(certificateEnd)))
		}
	})
}

func (r *rollingRelease) awaitWebhookTrust() {
	r.t.Helper()
	r.eventually(func(t *assert.CollectT) {
		bundle, err := base64.StdEncoding.DecodeString(
			r.kubectl("get", "mutatingwebhookconfiguration/bellows", "--output=jsonpath={.webhooks[0].clientConfig.caBundle}"))
		require.NoError(t, err)
		require.Equal(t, 1, bytes.Count(bundle, []byte(certificateEnd)))
		require.NoError(t, apiServiceTrust{CABundle: bundle}.connect(r.t.Context(), r.bellows.Port))
	})
}

func (r *rollingRelease) mayUpdateAPIService() bool {
	_, err := r.Command(r.t.Context(), "kubectl", "auth", "can-i", "update", "apiservices/"+lab.External, "--as="+releaseAccount)
	return err == nil
}

// Helm 4 applies on the server side, except for a release that Helm 3 installed.
func forEachWayToApply(t *testing.T, test func(t *testing.T, r *rollingRelease)) {
	t.Parallel()
	for _, flag := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(flag, func(t *testing.T) {
			c := own(t, lab.Options{NoCRD: true, Controllers: []string{lab.Workloads}})
			c.write(backlog("mail", 1))
			test(t, c.newRollingRelease(flag))
		})
	}
}

func TestEachChangeOfTheCertificatesSourceFailsNoRequest(t *testing.T) {
	forEachWayToApply(t, func(t *testing.T, r *rollingRelease) {
		r.installCRD("cert-manager.io", "Certificate", "Namespaced", "")
		r.installCRD("cert-manager.io", "Issuer", "Namespaced", "")
		first, second := newTLSValues(t), newTLSValues(t)
		r.changeTo(selfManaged)
		r.awaitValues(r.Config, backlogPath, map[string]string{"": "1"})
		r.underRequests(backlogPath, func() {
			for _, source := range []string{first, second, certManager, selfManaged, selfManaged, unverified, certManager, certManager} {
				r.changeTo(source)
				r.awaitWebhookTrust()
			}
			assert.Contains(t, r.kubectl("get", "apiservice", lab.External, "--output=yaml"), "cert-manager.io/inject-ca-from")
			// cert-manager's injector now owns the bundle.
			trust, err := r.trustOf(lab.External)
			require.NoError(t, err)
			r.kubectl("patch", "apiservice", lab.External, "--type=merge", "--field-manager=cainjector",
				fmt.Sprintf(`--patch={"spec": {"caBundle": %q}}`, base64.StdEncoding.EncodeToString(append(trust.CABundle, '\n'))))
			r.changeTo(first)
			r.awaitWebhookTrust()
			r.changeTo(first)
			assert.False(t, r.mayUpdateAPIService(), "the right ends with the next upgrade")
		})
	})
}

func TestAnUnverifiedReleaseIsUpgradedAndRolledBackWithNoFailedRequest(t *testing.T) {
	forEachWayToApply(t, func(t *testing.T, r *rollingRelease) {
		// Like prometheus-adapter's chart, this revision marks no source.
		template := r.chartDir + "/templates/apiservices.yaml"
		marking := readFile(t, template)
		writeFile(t, template, strings.Replace(marking, ` "annotations" (get $certificate.annotations .name)`, "", 1))
		r.upgrade(constantValues, unverified, "resizer: {webhook: {enabled: false}}")
		r.rollOut()
		require.NotContains(t, r.kubectl("get", "apiservice", lab.External, "--output=yaml"), "certificate-source")
		writeFile(t, template, marking)
		r.awaitValues(r.Config, backlogPath, map[string]string{"": "1"})

		r.underRequests(backlogPath, func() {
			r.changeTo(selfManaged)
			r.helm("rollback", "bellows")
			r.rollOut()
			r.awaitTrust(false)

			r.changeTo(selfManaged)
			// A release that was patched by hand to skip verification is verified again.
			r.kubectl("patch", "apiservice", lab.External, "--type=merge", `--patch={"spec": {"caBundle": null, "insecureSkipTLSVerify": true}}`)
			r.changeTo(selfManaged)
			r.changeTo(selfManaged)
			r.helm("rollback", "bellows", "1")
			r.rollOut()
			r.awaitTrust(false)
		})
		r.helm("uninstall", "bellows")
		r.eventually(func(t *assert.CollectT) {
			assert.NotContains(t, r.kubectl("get", "clusterroles,clusterrolebindings", "--output=name"), "bellows")
		})
	})
}

func TestBellowsMayChangeOnlyTheBundles(t *testing.T) {
	needsKubernetes(t, firstWithPolicies, "ValidatingAdmissionPolicies")
	c := own(t, lab.Options{NoCRD: true})
	c.helmInstall("bellows", c.valuesFile(constantValues))
	// kubectl patch needs the verb patch. An admission policy sees it as an update.
	c.kubectl("create", "clusterrole", "patcher", "--verb=patch", "--resource=apiservices,mutatingwebhookconfigurations")
	c.kubectl("create", "clusterrolebinding", "patcher", "--clusterrole=patcher", "--user="+releaseAccount)
	const apiService, webhook = "apiservice/" + lab.External, "mutatingwebhookconfiguration/bellows"
	set := func(path, value string) string {
		return fmt.Sprintf(`{"op": "add", "path": %q, "value": %s}`, path, value)
	}
	patch := func(object, operations string) error {
		_, err := c.Command(t.Context(), "kubectl", "patch", object, "--type=json", "--patch=["+operations+"]", "--dry-run=server", "--as="+releaseAccount)
		return err
	}
	for operations, object := range map[string]string{
		set("/spec/service/name", `"other"`):                                           apiService,
		set("/spec/versionPriority", "1"):                                              apiService,
		set("/metadata/annotations", "{}"):                                             apiService,
		set("/spec/caBundle", `""`) + "," + set("/spec/insecureSkipTLSVerify", "true"): apiService,

		set("/webhooks/0/rules/0/resources", `["secrets"]`):         webhook,
		set("/webhooks/0/objectSelector", "{}"):                     webhook,
		set("/webhooks/0/failurePolicy", `"Fail"`):                  webhook,
		set("/webhooks/0/clientConfig/service/namespace", `"shop"`): webhook,
		set("/webhooks", "[]"):                                      webhook,
	} {
		c.eventually(func(t *assert.CollectT) {
			assert.ErrorContains(t, patch(object, operations), "Bellows may", operations)
		})
	}
	assert.NoError(t, patch(apiService, set("/spec/caBundle", `"eA=="`)))
	assert.NoError(t, patch(webhook, set("/webhooks/0/clientConfig/caBundle", `"eA=="`)))
	c.kubectl("patch", apiService, "--type=json", "--patch=["+set("/spec/versionPriority", "1")+"]")
}
