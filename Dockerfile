FROM python:3.11-slim AS build
# Give --build-arg LEAVE_OUT=/dev/null for an image that can also plot, evaluate and adapt.
ARG LEAVE_OUT=not-in-image.txt
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE docker/not-in-image.txt ./
COPY service service
COPY training training
COPY models models
RUN python -m venv /opt/build
RUN /opt/build/bin/pip install --constraint constraints.txt uv
RUN python -m venv --without-pip /opt/earscape
# uv can leave packages out, with whatever only they need. The container's files are read-only,
# so the bytecode is compiled now.
RUN /opt/build/bin/uv pip install --python /opt/earscape --link-mode copy --compile-bytecode \
    --constraint constraints.txt --excludes $LEAVE_OUT .

FROM python:3.11-slim
# /keys and /data exist so that volumes mounted there belong to this user.
RUN useradd --uid 10001 --no-create-home earscape && install -d -o earscape /keys /data
COPY --from=build /opt/earscape /opt/earscape
COPY docker/health_check.py /opt/earscape/health_check.py
# On this address the service refuses to start without a key.
ENV PATH=/opt/earscape/bin:$PATH EARSCAPE_HOST=0.0.0.0
USER 10001
EXPOSE 8000 50051
HEALTHCHECK --interval=10s --start-period=10s CMD ["python", "/opt/earscape/health_check.py"]
ENTRYPOINT ["earscape"]
CMD ["serve"]
