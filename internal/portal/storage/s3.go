package storage

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/temp"
)

type bucket struct {
	source.Bucket
	prefix string
}

func openBucket(ctx context.Context, path string) (Store, error) {
	b, prefix, err := source.OpenBucket(ctx, path)
	if err != nil {
		return nil, err
	}
	if exists, err := b.Client.BucketExists(ctx, b.Name); err != nil {
		return nil, report.Failuref("reach bucket %s: %v", b.Name, err).Try("check the AWS_* variables")
	} else if !exists {
		return nil, report.Failuref("there is no bucket %s", b.Name).Try("create it, or change storage")
	}
	return bucket{b, strings.TrimPrefix(strings.TrimSuffix(prefix, "/")+"/", "/")}, nil
}

func (b bucket) Location(name string) string { return "s3://" + b.Name + "/" + b.prefix + name }

// Put goes through a temporary file. For a stream of unknown size the client
// would keep megabytes in memory for as long as the sender takes.
func (b bucket) Put(ctx context.Context, name string, r io.Reader) (int64, error) {
	file, err := temp.New()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := io.Copy(file, r)
	if err != nil {
		return 0, err
	}
	_, err = b.Client.PutObject(ctx, b.Name, b.prefix+name, io.NewSectionReader(file, 0, size), size, minio.PutObjectOptions{DisableContentSha256: true})
	return size, err
}

func (b bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	body, _, _, err := minio.Core{Client: b.Client}.GetObject(ctx, b.Name, b.prefix+name, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fmt.Errorf("%s: %w", b.Location(name), fs.ErrNotExist)
	}
	return body, err
}

func (b bucket) Delete(ctx context.Context, name string) error {
	return b.Client.RemoveObject(ctx, b.Name, b.prefix+name, minio.RemoveObjectOptions{})
}

func (b bucket) Before(ctx context.Context, t time.Time) (names []string, err error) {
	for object := range b.Client.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return nil, object.Err
		}
		if object.LastModified.Before(t) {
			names = append(names, strings.TrimPrefix(object.Key, b.prefix))
		}
	}
	return names, nil
}
