FROM python:3.11-slim

WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md LICENSE streamlit_app.py ./
COPY judgeforge judgeforge
COPY judgeforge_core judgeforge_core
COPY pages pages
COPY sql sql
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 10001 judgeforge \
    && install -d -o judgeforge -m 700 /data

USER judgeforge
WORKDIR /data
ENV JUDGEFORGE_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8080
CMD ["judgeforge", "serve", "--host", "0.0.0.0", "--port", "8080", "--no-worker"]
