"""The Gradio page. Nothing else imports Gradio."""
