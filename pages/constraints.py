import streamlit as st

from bnengine.ui import jobs, page

study = page.begin("Constraints", "What do I already know?", needs="data")
if st.button("Learn"):
    jobs.learn_now(study)
