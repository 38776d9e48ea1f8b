// Package lab runs a real Kubernetes control plane and a real Prometheus on loopback, for the
// end-to-end tests, the demo and the benchmark.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Controllers that a lab can run.
const (
	Workloads = "deployment,replicaset,statefulset,replicationcontroller,namespace,garbagecollector"
	StockHPA  = "horizontalpodautoscaling"
)

// Options say what a lab has. The zero value is an API server with the Autoscaler CRD, Prometheus 2, and no controller.
type Options struct {
	// Controllers are run by kube-controller-manager. With Workloads, pods are also marked Ready.
	Controllers []string
	// HPAPeriod is the stock controller's period; 1s if zero.
	HPAPeriod time.Duration
	// StartupDelay is how long a pod takes to become Ready.
	StartupDelay time.Duration
	// Scheduler runs kube-scheduler. Nothing then marks pods Ready.
	Scheduler bool
	// Resizes has pods report their containers' sizes, and apply a resize as a node does.
	Resizes    bool
	NoCRD      bool
	Prometheus PrometheusOptions
	// FeatureGates are for the API server and the controllers, as Name=true,Other=false.
	FeatureGates string
}

// Lab is a running control plane and Prometheus.
type Lab struct {
	// Dir holds certificates, data and logs. It is removed when the lab stops.
	Dir string
	// Kubeconfig, Config and the clients have every right.
	Kubeconfig string
	Config     *rest.Config
	Client     kubernetes.Interface
	Dynamic    dynamic.Interface

	Etcd, APIServer *Process
	Prometheus      *Prometheus

	featureGates, etcdURL string
	// background lasts until stop is called.
	background context.Context
	stop       context.CancelFunc
	// stopped is called once all of its own programs have ended.
	stopped   func()
	mu        sync.Mutex
	processes []*Process
}

// Start brings a lab up. ctx bounds only the start.
func Start(ctx context.Context, options Options) (*Lab, error) {
	return build(ctx, options, func(l *Lab) error {
		if err := l.startAPIServer(ctx); err != nil || options.NoCRD {
			return err
		}
		return l.InstallCRD(ctx)
	})
}

func newLab(ctx context.Context, featureGates string) (*Lab, error) {
	dir, err := os.MkdirTemp("", "bellows-lab-")
	if err != nil {
		return nil, err
	}
	l := &Lab{Dir: dir, featureGates: featureGates, stopped: func() {}}
	l.background, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	return l, nil
}

// build makes a lab on the API server that connect gives it.
func build(ctx context.Context, options Options, connect func(*Lab) error) (*Lab, error) {
	l, err := newLab(ctx, options.FeatureGates)
	if err != nil {
		return nil, err
	}
	if err = connect(l); err == nil {
		err = l.startPrograms(ctx, options)
	}
	if err != nil {
		l.Stop()
		return nil, err
	}
	return l, nil
}

// startPrograms starts all but etcd and the API server.
func (l *Lab) startPrograms(ctx context.Context, options Options) (err error) {
	if len(options.Controllers) > 0 {
		if _, err = l.StartControllers(options.Controllers, cmp.Or(options.HPAPeriod, time.Second)); err != nil {
			return err
		}
	}
	if options.Scheduler {
		if _, err = l.runProgram("kube-scheduler", "--kubeconfig="+l.Kubeconfig, "--secure-port=0", "--leader-elect=false"); err != nil {
			return err
		}
	} else if slices.Contains(options.Controllers, Workloads) {
		l.startKubelet(l.background, options.StartupDelay)
	}
	if options.Resizes {
		l.startResizing(l.background)
	}
	l.Prometheus, err = l.StartPrometheus(ctx, options.Prometheus)
	return err
}

// Stop kills every process, and removes the lab's files.
func (l *Lab) Stop() {
	l.stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range slices.Backward(l.processes) {
		p.Kill()
	}
	_ = os.RemoveAll(l.Dir)
	l.stopped()
}

// WriteFile puts a new file into the lab's folder, and returns its path.
func (l *Lab) WriteFile(name, content string) (string, error) {
	dir, err := os.MkdirTemp(l.Dir, "")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

func (l *Lab) startAPIServer(ctx context.Context) (err error) {
	etcdURL, peerURL := "http://"+Address(FreePort()), "http://"+Address(FreePort())
	l.etcdURL = etcdURL
	l.Etcd, err = l.runProgram("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--quota-backend-bytes=8000000000",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	token, port := string(uuid.NewUUID()), FreePort()
	if err := errors.Join(writeCertificates(l.Dir), os.WriteFile(filepath.Join(l.Dir, "tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600)); err != nil {
		return err
	}
	l.APIServer, err = l.runProgram("kube-apiserver", "--etcd-servers="+etcdURL, "--secure-port="+strconv.Itoa(port),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--feature-gates="+l.featureGates,
		// Whatever Service it ever dials then lies on loopback too.
		"--service-cluster-ip-range=127.1.0.0/16",
		"--disable-admission-plugins=ServiceAccount", "--authorization-mode=RBAC", "--token-auth-file=tokens.csv",
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key", "--client-ca-file=ca.crt",
		"--service-account-issuer=https://localhost", "--service-account-key-file=server.key", "--service-account-signing-key-file=server.key",
		"--requestheader-client-ca-file=front-proxy-ca.crt", "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group", "--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=front-proxy.crt", "--proxy-client-key-file=front-proxy.key")
	if err != nil {
		return err
	}
	l.Config = &rest.Config{
		Host: "https://" + Address(port), BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(l.Dir, "ca.crt")},
	}
	var errs [3]error
	l.Kubeconfig, errs[0] = l.KubeconfigFor(token, metav1.NamespaceDefault)
	l.Client, errs[1] = kubernetes.NewForConfig(l.Config)
	l.Dynamic, errs[2] = dynamic.NewForConfig(l.Config)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return l.AwaitAPIServer(ctx)
}

// AwaitAPIServer returns once an adapter can be started against the API server.
func (l *Lab) AwaitAPIServer(ctx context.Context) error {
	return l.APIServer.await(ctx, func(ctx context.Context) error {
		if err := l.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
			return err
		}
		_, err := l.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "extension-apiserver-authentication", metav1.GetOptions{})
		return err
	})
}

// StartControllers runs a kube-controller-manager with its client rate limit lifted.
func (l *Lab) StartControllers(controllers []string, hpaPeriod time.Duration, args ...string) (*Process, error) {
	return l.runProgram("kube-controller-manager", append(args, "--kubeconfig="+l.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers="+strings.Join(controllers, ","), "--horizontal-pod-autoscaler-sync-period="+hpaPeriod.String(),
		"--kube-api-qps=5000", "--kube-api-burst=10000", "--feature-gates="+l.featureGates)...)
}

// KubeconfigFor writes a kubeconfig with a bearer token and a default namespace.
func (l *Lab) KubeconfigFor(token, namespace string) (string, error) {
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: l.Config.Host, CertificateAuthority: l.Config.CAFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab", Namespace: namespace}},
		CurrentContext: "lab",
	})
	if err != nil {
		return "", fmt.Errorf("writing a kubeconfig: %w", err)
	}
	return l.WriteFile("kubeconfig", string(text))
}
