# Build from the project's root: docker build -f service/Dockerfile -t whytree:0.2.0 .
FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY service/whytree service/whytree
COPY training/whytree_training training/whytree_training
COPY models/credit/1/model.onnx models/credit/1/model.onnx
RUN UV_PROJECT_ENVIRONMENT=/opt/whytree uv sync --locked --no-dev --no-editable --extra ensembles --extra grpc --extra otel

FROM python:3.11-slim AS serve
COPY --from=build /opt/whytree /opt/whytree
# With no folder at /app/models, the demo is served. Beyond loopback it needs WHYTREE_API_KEY or --no-auth.
WORKDIR /app
ENV PATH=/opt/whytree/bin:$PATH WHYTREE_HOST=0.0.0.0
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["whytree"]
CMD ["serve"]
