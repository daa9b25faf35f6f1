// ONNX Runtime's Linux builds store a device id and queue a report of the machine for Microsoft while their environment is
// being made, which is before DisableTelemetryEvents can be called. Only this variable stops that. It is set on import,
// because changing the environment is not safe once native threads may be reading it.
process.env.ORT_DISABLE_TELEMETRY ??= '1';
