import QtQuick

Rectangle {
    id: scene
    property var heap: []

    function fillHeap(count) {
        for (let i = 0; i < count; i++)
            heap.push({ place: [i, i], owner: { id: i } })
    }
    function collect() { gc() }
    function addPicture(source) { picture.createObject(scene, { source }) }
    function addEffect(fragmentShader) { effect.createObject(scene, { fragmentShader }) }

    Rectangle {
        width: 32; height: 32; color: "black"
        RotationAnimation on rotation { from: 0; to: 360; duration: 1000; loops: Animation.Infinite }
    }
    Component { id: picture; Image { width: 4; height: 4 } }
    Component { id: effect; ShaderEffect { width: 4; height: 4 } }
}
