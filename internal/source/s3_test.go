package source

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
)

// A request for anything but loopback gets no further than a proxy that refuses it.
// The proxy's variables are read once, so they are set before any test.
func init() {
	proxy := httptest.NewServer(http.NotFoundHandler())
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "", "no_proxy": ""} {
		must(0, os.Setenv(name, value))
	}
}

// newS3 returns a service that has a bucket called data.
func newS3() http.Handler {
	backend := s3mem.New()
	must(0, backend.CreateBucket("data"))
	for key, content := range map[string]string{"in/b.csv.gz": gzipped("k\nb"), "in/a.csv": "k\na", "in/_SUCCESS": "", "in/s_$folder$": "", "in/s/c.csv": "k\nc", "inbox.csv": "k\nd"} {
		must(backend.PutObject("data", key, map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}, strings.NewReader(content), int64(len(content)), nil))
	}
	return gofakes3.New(backend).Server()
}

func serveHandler(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// setAWS replaces all AWS_* variables, so that every service is at the endpoint, and
// the metadata service is off. The names and values that follow come on top.
func setAWS(t *testing.T, endpoint string, more ...string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	none := filepath.Join(t.TempDir(), "none")
	more = append([]string{
		"AWS_ENDPOINT_URL", endpoint, "AWS_EC2_METADATA_SERVICE_ENDPOINT", endpoint, "AWS_EC2_METADATA_DISABLED", "true",
		"AWS_CONFIG_FILE", none, "AWS_SHARED_CREDENTIALS_FILE", none,
	}, more...)
	for i := 0; i < len(more); i += 2 {
		t.Setenv(more[i], more[i+1])
	}
}

var ownKeys = []string{"AWS_ACCESS_KEY_ID", "key", "AWS_SECRET_ACCESS_KEY", "secret", "AWS_REGION", "us-east-1"}

// serveBucket serves the bucket in a region, and sets the AWS_* variables for it,
// with us-east-1 as the user's region.
func serveBucket(t *testing.T, region string) {
	s3 := newS3()
	setAWS(t, serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		if signed := r.Header.Get("Authorization"); signed != "" && !strings.Contains(signed, "/"+region+"/") {
			w.Header().Set("X-Amz-Bucket-Region", region)
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		s3.ServeHTTP(w, r)
	}), ownKeys...)
}

func TestObjectStorage(t *testing.T) {
	serveBucket(t, "us-east-1")
	const all = "in/a.csv in/b.csv.gz in/s/c.csv"
	for key, want := range map[string]string{
		"in": all, "in/": all, "": all + " inbox.csv", "in/a.csv": "in/a.csv", "in/*.csv*": "in/a.csv in/b.csv.gz", "**/c.csv": "in/s/c.csv", "out": "error no object matches…",
	} {
		wantLines(t, []string{inputNames(t.Context(), "s3://data/"+key, "s3://data/")}, want)
	}
	wantLines(t, []string{inputNames(t.Context(), "s3://other/x", "")}, "error s3://other/x: …bucket…")
	wantLines(t, take(stream(t, Options{}, expanded(t, "s3://data/in/*.csv*", "s3://data/inbox.csv")...), -1), "# k", "2: a", "# k", "2: b", "# k", "2: d")
}

func TestABucketIsFoundOutsideTheUsersRegion(t *testing.T) {
	serveBucket(t, "eu-west-3")
	wantLines(t, take(stream(t, Options{}, expanded(t, "s3://data/in/a*")...), -1), "# k", "2: a")
}

func TestAProfileThatFailsIsNotPassedOver(t *testing.T) {
	serveBucket(t, "us-east-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", save(t, t.TempDir(), "keys", "[work]\naws_access_key_id = key\naws_secret_access_key = secret\n"))
	for profile, want := range map[string]string{"work": "inbox.csv", "": "inbox.csv", "wrok": `error AWS_PROFILE names the profile "wrok"…`} {
		t.Setenv("AWS_PROFILE", profile)
		wantLines(t, []string{inputNames(t.Context(), "s3://data/inbox.csv", "s3://data/")}, want)
	}
}

var authorization = regexp.MustCompile(`Credential=(\w+)/\d+/([^/]+)/.*SignedHeaders=([^,]+),.*Signature=(\w+)`)

// signedBy returns the key that signed a request with the secret "secret", by the
// reckoning of AWS's own signer, or else "nobody" or "wrongly".
func signedBy(r *http.Request) string {
	found := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if found == nil {
		return "nobody"
	}
	again := must(http.NewRequest(r.Method, "http://"+r.Host+r.RequestURI, nil))
	for name := range strings.SplitSeq(strings.Replace(found[3], "host;", "", 1), ";") {
		again.Header.Set(name, r.Header.Get(name))
	}
	at := must(time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")))
	must(0, v4.NewSigner().SignHTTP(r.Context(), aws.Credentials{AccessKeyID: found[1], SecretAccessKey: "secret"}, again,
		r.Header.Get("X-Amz-Content-Sha256"), "s3", found[2], at, func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }))
	if !strings.HasSuffix(again.Header.Get("Authorization"), found[4]) {
		return "wrongly"
	}
	return found[1]
}

func TestKeysComeFromWhereAWSToolsFindThem(t *testing.T) {
	var signer atomic.Value
	var askedMachine atomic.Int64
	s3, expiry := newS3(), time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	endpoint := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case r.FormValue("RoleArn") == "arn:aws:iam::1:role/denied":
			http.Error(w, `<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>`, http.StatusForbidden)
		case r.FormValue("Action") != "":
			fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[1]s</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>
				<SessionToken>t</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, r.FormValue("Action"), expiry)
		case path == "/container", strings.HasSuffix(path, "/machine"):
			fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":"secret","Token":"t","Expiration":%q}`, filepath.Base(path), expiry)
		case strings.HasPrefix(path, "/latest/"):
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
			fmt.Fprint(w, "machine")
		default:
			signer.Store(signedBy(r))
			s3.ServeHTTP(w, r)
		}
	})
	noRole := serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			askedMachine.Add(1)
		}
		http.NotFound(w, r)
	})
	dir := t.TempDir()
	profile := func(name string) []string {
		return []string{"AWS_PROFILE", name, "AWS_CONFIG_FILE", save(t, dir, "config", `
[profile base]
aws_access_key_id = base
aws_secret_access_key = secret
[profile role]
role_arn = arn:aws:iam::1:role/reader
source_profile = base
[profile denied]
role_arn = arn:aws:iam::1:role/denied
source_profile = base
[profile process]
credential_process = echo hunter2
`)}
	}
	for name, c := range map[string]struct {
		env  []string
		want string
	}{
		"a profile's role":          {profile("role"), "AssumeRole"},
		"a web identity":            {[]string{"AWS_ROLE_ARN", "arn:aws:iam::1:role/reader", "AWS_WEB_IDENTITY_TOKEN_FILE", save(t, dir, "token", "t")}, "AssumeRoleWithWebIdentity"},
		"a role service of its own": {append(profile("role"), "AWS_ENDPOINT_URL", noRole, "AWS_ENDPOINT_URL_S3", endpoint, "AWS_ENDPOINT_URL_STS", endpoint), "AssumeRole"},
		"a container":               {[]string{"AWS_CONTAINER_CREDENTIALS_FULL_URI", endpoint + "/container"}, "container"},
		"the machine":               {[]string{"AWS_EC2_METADATA_DISABLED", ""}, "machine"},
		"none":                      {nil, "nobody"},
		"a machine with no role":    {[]string{"AWS_EC2_METADATA_DISABLED", "", "AWS_EC2_METADATA_SERVICE_ENDPOINT", noRole}, "nobody"},

		"a role that is denied":     {profile("denied"), `error AWS_PROFILE names the profile "denied"…AccessDenied…`},
		"a process that fails":      {profile("process"), `error AWS_PROFILE names the profile "process", which is missing or gives no keys (aws…`},
		"a token that is not there": {[]string{"AWS_ROLE_ARN", "arn:aws:iam::1:role/reader", "AWS_WEB_IDENTITY_TOKEN_FILE", dir + "/gone"}, "error …gives none…"},
	} {
		t.Run(name, func(t *testing.T) {
			setAWS(t, endpoint, c.env...)
			got := inputNames(t.Context(), "s3://data/in/a*", "s3://data/")
			if got == "in/a.csv" {
				got = signer.Load().(string)
			}
			wantLines(t, []string{got}, c.want)
		})
	}
	if n := askedMachine.Load(); n != 1 {
		t.Errorf("the machine with no role was asked %d times, want once", n)
	}
}

func TestAnEndpointKeepsItsPath(t *testing.T) {
	s3 := http.StripPrefix("/storage/v1", newS3())
	setAWS(t, serveHandler(t, func(w http.ResponseWriter, r *http.Request) {
		if signer := signedBy(r); signer != "key" {
			t.Errorf("%s %s is signed by %s", r.Method, r.URL, signer)
		}
		s3.ServeHTTP(w, r)
	})+"/storage/v1/", ownKeys...)
	b, key, err := OpenBucket(t.Context(), "data/new/é +.csv")
	must(0, err)
	must(b.Client.PutObject(t.Context(), b.Name, key, strings.NewReader("k\ne"), 3, minio.PutObjectOptions{DisableContentSha256: true}))
	wantLines(t, take(stream(t, Options{}, expanded(t, "s3://data/new/")...), -1), "# k", "2: e")
}

func TestS3LeavesAConnectionThatWentSilent(t *testing.T) {
	server := silentAtFirst(t, newS3())
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	setAWS(t, server.URL, "SSL_CERT_FILE", save(t, t.TempDir(), "authority", string(authority)))
	b, key, err := OpenBucket(t.Context(), "data/inbox.csv")
	must(0, err)
	read := func(wait time.Duration) ([]byte, error) {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		defer cancel()
		object := must(b.Client.GetObject(ctx, b.Name, key, minio.GetObjectOptions{}))
		defer object.Close()
		return io.ReadAll(object)
	}
	if _, err := read(time.Second); err == nil {
		t.Error("the silent connection answered")
	}
	if got, err := read(20 * time.Second); string(got) != "k\nd" {
		t.Errorf("read %q, %v", got, err)
	}
}
