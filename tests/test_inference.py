from marine_perception.inference import Model
from marine_perception.resources import resource


def test_a_model_takes_one_thread_that_does_not_spin(monkeypatch):
    Model(resource("models/partner.onnx"), "partner")  # This imports onnxruntime as the product does.
    import onnxruntime

    sessions, real = [], onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *a, **k: sessions.append(real(*a, **k)) or sessions[0])
    Model(resource("models/partner.onnx"), "partner")
    options = sessions[0].get_session_options()
    assert (options.intra_op_num_threads, options.inter_op_num_threads) == (1, 1)
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"
