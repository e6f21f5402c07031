package transport

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

// chunkSize stays well below the 4 MiB that a client accepts by default.
const chunkSize = 1 << 20

// grpcAPI serves the API's gRPC form. A streaming call carries the inner message in chunks.
type grpcAPI struct {
	otg.UnimplementedOpenapiServer
	api API
}

// statusOf puts the error form into a status message, where the clients look for it.
func statusOf(err error) error {
	if err == nil {
		return nil
	}
	form := errorForm(err)
	text, _ := encode(form) // its text is valid
	code := codes.InvalidArgument
	if form.GetCode() == http.StatusInternalServerError {
		code = codes.Internal
	}
	return status.Error(code, string(text))
}

func (g grpcAPI) SetConfig(ctx context.Context, r *otg.SetConfigRequest) (*otg.SetConfigResponse, error) {
	warning, err := g.api.SetConfig(ctx, cmp.Or(r.GetConfig(), new(otg.Config)))
	return &otg.SetConfigResponse{Warning: warning}, statusOf(err)
}

func (g grpcAPI) GetConfig(context.Context, *emptypb.Empty) (*otg.GetConfigResponse, error) {
	return &otg.GetConfigResponse{Config: g.api.GetConfig()}, nil
}

func (g grpcAPI) UpdateConfig(ctx context.Context, r *otg.UpdateConfigRequest) (*otg.UpdateConfigResponse, error) {
	warning, err := g.api.UpdateConfig(ctx, cmp.Or(r.GetConfigUpdate(), new(otg.ConfigUpdate)))
	return &otg.UpdateConfigResponse{Warning: warning}, statusOf(err)
}

func (grpcAPI) AppendConfig(context.Context, *otg.AppendConfigRequest) (*otg.AppendConfigResponse, error) {
	return nil, statusOf(errAppend)
}

func (grpcAPI) DeleteConfig(context.Context, *otg.DeleteConfigRequest) (*otg.DeleteConfigResponse, error) {
	return nil, statusOf(errDelete)
}

func (g grpcAPI) SetControlState(ctx context.Context, r *otg.SetControlStateRequest) (*otg.SetControlStateResponse, error) {
	warning, err := g.api.SetControlState(ctx, cmp.Or(r.GetControlState(), new(otg.ControlState)))
	return &otg.SetControlStateResponse{Warning: warning}, statusOf(err)
}

func (grpcAPI) SetControlAction(context.Context, *otg.SetControlActionRequest) (*otg.SetControlActionResponse, error) {
	return nil, statusOf(errAction)
}

func (g grpcAPI) GetMetrics(ctx context.Context, r *otg.GetMetricsRequest) (*otg.GetMetricsResponse, error) {
	metrics, err := g.api.GetMetrics(ctx, cmp.Or(r.GetMetricsRequest(), new(otg.MetricsRequest)))
	return &otg.GetMetricsResponse{MetricsResponse: metrics}, statusOf(err)
}

func (g grpcAPI) GetStates(ctx context.Context, r *otg.GetStatesRequest) (*otg.GetStatesResponse, error) {
	states, err := g.api.GetStates(ctx, cmp.Or(r.GetStatesRequest(), new(otg.StatesRequest)))
	return &otg.GetStatesResponse{StatesResponse: states}, statusOf(err)
}

func (g grpcAPI) GetCapture(ctx context.Context, r *otg.GetCaptureRequest) (*otg.GetCaptureResponse, error) {
	file, err := g.api.GetCapture(ctx, cmp.Or(r.GetCaptureRequest(), new(otg.CaptureRequest)))
	return &otg.GetCaptureResponse{ResponseBytes: file}, statusOf(err)
}

func (g grpcAPI) GetVersion(context.Context, *emptypb.Empty) (*otg.GetVersionResponse, error) {
	return &otg.GetVersionResponse{Version: g.api.GetVersion()}, nil
}

func (g grpcAPI) StreamSetConfig(stream otg.Openapi_StreamSetConfigServer) error {
	config := new(otg.Config)
	if err := join(stream.Recv, config); err != nil {
		return err
	}
	reply, err := g.SetConfig(stream.Context(), &otg.SetConfigRequest{Config: config})
	if err != nil {
		return err
	}
	return stream.SendAndClose(reply)
}

func (g grpcAPI) StreamSetControlState(stream otg.Openapi_StreamSetControlStateServer) error {
	state := new(otg.ControlState)
	if err := join(stream.Recv, state); err != nil {
		return err
	}
	reply, err := g.SetControlState(stream.Context(), &otg.SetControlStateRequest{ControlState: state})
	if err != nil {
		return err
	}
	return stream.SendAndClose(reply)
}

func (grpcAPI) StreamSetControlAction(stream otg.Openapi_StreamSetControlActionServer) error {
	// A client that is cut off while it sends reports only EOF.
	return cmp.Or(join(stream.Recv, new(otg.ControlAction)), statusOf(errAction))
}

func (g grpcAPI) StreamGetConfig(_ *emptypb.Empty, stream otg.Openapi_StreamGetConfigServer) error {
	return splitMessage(stream.Send, g.api.GetConfig())
}

func (g grpcAPI) StreamGetMetrics(r *otg.GetMetricsRequest, stream otg.Openapi_StreamGetMetricsServer) error {
	reply, err := g.GetMetrics(stream.Context(), r)
	if err != nil {
		return err
	}
	return splitMessage(stream.Send, reply.MetricsResponse)
}

func (g grpcAPI) StreamGetStates(r *otg.GetStatesRequest, stream otg.Openapi_StreamGetStatesServer) error {
	reply, err := g.GetStates(stream.Context(), r)
	if err != nil {
		return err
	}
	return splitMessage(stream.Send, reply.StatesResponse)
}

func (g grpcAPI) StreamGetCapture(r *otg.GetCaptureRequest, stream otg.Openapi_StreamGetCaptureServer) error {
	reply, err := g.GetCapture(stream.Context(), r)
	if err != nil {
		return err
	}
	return split(stream.Send, reply.ResponseBytes)
}

func join(receive func() (*otg.Data, error), into proto.Message) error {
	var whole []byte
	for {
		chunk, err := receive()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if len(whole)+len(chunk.Datum) > MaxBody {
			return statusOf(errTooLarge)
		}
		whole = append(whole, chunk.Datum...)
	}
	if err := proto.Unmarshal(whole, into); err != nil {
		return statusOf(Refusef("the chunks do not add up to a %s: %w", into.ProtoReflect().Descriptor().Name(), err))
	}
	return nil
}

func splitMessage(send func(*otg.Data) error, message proto.Message) error {
	whole, err := proto.Marshal(message)
	if err != nil {
		return statusOf(err)
	}
	return split(send, whole)
}

func split(send func(*otg.Data) error, whole []byte) error {
	for chunk := range slices.Chunk(whole, chunkSize) {
		if err := send(&otg.Data{ChunkSize: uint64(len(chunk)), Datum: chunk}); err != nil {
			return err
		}
	}
	return nil
}
