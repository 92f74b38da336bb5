//go:build integration

package portal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/source"
)

// startSeaweed runs an S3 server on loopback that checks signatures, and has the bucket survey.
func startSeaweed(t *testing.T) *exec.Cmd {
	dir, port := t.TempDir(), freePort()
	keys := fmt.Sprintf(`{"identities": [{"name": "portal", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`, s3Key, s3Secret)
	must(0, os.WriteFile(filepath.Join(dir, "keys.json"), []byte(keys), 0o600))
	cmd := exec.Command("weed", "-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=100", "-volume.max=20", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=keys.json", "-s3.port="+port, "-s3.port.iceberg=0", "-s3.localSocket=s3.sock")
	for _, part := range []string{"master", "volume", "filer"} {
		cmd.Args = append(cmd.Args, "-"+part+".port="+freePort())
	}
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		grpc := freePort()
		cmd.Args = append(cmd.Args, "-"+part+".port.grpc="+grpc)
		t.Cleanup(func() { _ = os.Remove("/tmp/seaweedfs-" + part + "-grpc-" + grpc + ".sock") }) // no flag moves it
	}
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	runServer(t, port, cmd)
	useS3(t, "http://127.0.0.1:"+port)
	bucket, _, err := source.OpenBucket(t.Context(), "survey")
	must(0, err)
	eventually(t, "the bucket is made", func() bool {
		return bucket.Client.MakeBucket(t.Context(), bucket.Name, minio.MakeBucketOptions{}) == nil
	})
	return cmd
}

func TestUploadDownloadAndSweepOnARealS3Server(t *testing.T) {
	server := startSeaweed(t)
	s := prepare(t, example.Schema)
	wantIn(t, fmt.Sprint(s.open(example.Config+"storage: s3://absent/portal\n")), "there is no bucket absent")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "not "+s3Secret)
	refusal := fmt.Sprint(s.open(example.Config + "storage: s3://survey/portal\n"))
	wantIn(t, refusal, "AWS_*")
	wantNotIn(t, refusal, s3Secret)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3Secret)
	must(0, s.open(example.Config+"storage: s3://survey/a portal/é\n", noWorker))
	s.addWorker(queue.Options{Jobs: 1})
	amina := s.member("amina", "north")

	const rows = 18_000 // with their long names, more than goes up in one part
	file := []byte(header + row("b", -1))
	for i := range rows {
		file = append(file, row(fmt.Sprintf("F%0999d", i), 1)...)
	}
	id := amina.send("", string(file))
	amina.await(id, submission.Ready)
	wantIn(t, amina.get("/uploads/"+id+"/rejects").body, row("b", -1))
	want(t, "confirming", amina.act(id, "confirm", "without_rejects", "true"), 202)
	amina.await(id, submission.Done)
	s.db.WantRows(t, `SELECT count(*) FROM delivery`, fmt.Sprint(rows))

	// A workbook is read from its end.
	workbook := amina.get("/uploads/" + id + "/rejects.xlsx").body
	want(t, "rows of the workbook", amina.await(amina.send("", workbook), submission.Failed).Summary.Rejected, 1)

	files := s.service.files
	must(files.Put(t.Context(), "notes.txt", strings.NewReader("not an upload")))
	must(0, s.Submissions.Sweep(t.Context(), time.Hour))
	want(t, "a download within its time", amina.get("/uploads/"+id+"/rejects").status, 200)
	must(0, s.Submissions.Sweep(t.Context(), time.Microsecond))
	want(t, "files after their time", must(files.Before(t.Context(), time.Now().Add(time.Hour))), []string{"notes.txt", storage.MarkFile})
	want(t, "a download after it", amina.get("/uploads/"+id+"/rejects").status, 404)

	must(0, server.Process.Kill())
	lost := amina.postFile("/api/v1/datasets/deliveries/uploads", "a.csv", header+row("a", 1))
	want(t, "code", decode[map[string]apiError](t, lost, 503)["error"].Code, "storage")
	wantIn(t, s.log.String(), "the storage is unavailable")
	wantNotIn(t, s.log.String(), s3Secret)
}
